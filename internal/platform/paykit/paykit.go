// Package paykit holds what the clients of Alipay and WeChat Pay share: keys, amounts, titles, bills and bounded HTTP.
package paykit

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const (
	// CallTimeout bounds one call to a provider, and BillTimeout the download of one day's bill.
	CallTimeout = 8 * time.Second
	BillTimeout = 2 * time.Minute
	// MaxAnswerBytes is the most that is read of an answer.
	MaxAnswerBytes = 1 << 20
	// MaxBillDownloadBytes is the most that is read of a packed bill, and MaxBillBytes of the text inside it.
	MaxBillDownloadBytes = 128 << 20
	MaxBillBytes         = 1 << 30
	// idleConnections is enough for the checkouts that a sale's winners open at once.
	idleConnections = 64
)

// Beijing is the zone of both providers' times and of their bills' days, whatever the deployment's zone is.
var Beijing = time.FixedZone("CST", 8*3600)

// Answer is an HTTP response that has been read whole.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte
}

var client = &http.Client{
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute,
	},
	// A redirect would hand a signed request to an address that nobody has named.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Send makes a request and reads at most so many bytes of its answer. The request's context must have a deadline.
// The error leaves out the URL, which may hold a signature or a token.
func Send(request *http.Request, maxBytes int64) (Answer, error) {
	response, err := client.Do(request)
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
		return Answer{}, failure.Err
	}
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(Limit(response.Body, maxBytes))
	return Answer{Status: response.StatusCode, Header: response.Header, Body: body}, err
}

// Limit is like io.LimitReader, but fails past the limit, so that a part is never taken for the whole.
func Limit(r io.Reader, maxBytes int64) io.Reader {
	return limited{http.MaxBytesReader(nil, io.NopCloser(r), maxBytes)}
}

type limited struct{ io.Reader }

func (l limited) Read(into []byte) (int, error) {
	n, err := l.Reader.Read(into)
	if tooLong, is := errors.AsType[*http.MaxBytesError](err); is {
		err = fmt.Errorf("the answer is longer than %d bytes", tooLong.Limit)
	}
	return n, err
}
