// Package paytest runs the payment providers' stand-ins for a test.
package paytest

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"snapup/internal/dev/standin"
)

// Start runs a provider's stand-in until the test ends, and fails the test if a request has broken the provider's rules.
func Start(t *testing.T, name string) *standin.Server {
	t.Helper()
	s, err := standin.Start(name)
	Must(t, err)
	t.Cleanup(func() {
		s.Close()
		for _, complaint := range s.Complaints() {
			t.Error(complaint)
		}
	})
	return s
}

// Must stops the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails requires an error that has these words.
func Fails(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

// Relay passes calls on to a stand-in, and lets rewrite change each answer. It returns its own address.
func Relay(t *testing.T, s *standin.Server, rewrite func(answer *http.Response, body []byte) []byte) string {
	target, err := url.Parse(s.URL)
	Must(t, err)
	relay := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: &http.Transport{DisableKeepAlives: true},
		ModifyResponse: func(answer *http.Response) error {
			defer answer.Body.Close()
			body, err := io.ReadAll(answer.Body)
			answer.Body, answer.ContentLength = io.NopCloser(bytes.NewReader(rewrite(answer, body))), -1
			answer.Header.Del("Content-Length")
			return err
		},
	})
	t.Cleanup(relay.Close)
	return relay.URL
}

// AfterCall runs a function once a call of a kind has reached the stand-in, or else after a minute. It lets a caller
// give up on a call that hangs, without a timeout that a slow machine could meet too early.
func AfterCall(s *standin.Server, call standin.Call, then func()) {
	for deadline := time.Now().Add(time.Minute); s.Calls(call) == 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	then()
}
