package httpserver_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"snapup/internal/testing/testkit"
)

// sendRaw writes request to a new connection, and returns the reader of the answers.
func sendRaw(t *testing.T, url, request string) (*bufio.Reader, net.Conn) {
	t.Helper()
	conn := must((&net.Dialer{}).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://")))
	t.Cleanup(func() { _ = conn.Close() })
	must(io.WriteString(conn, request))
	return bufio.NewReader(conn), conn
}

func readAnswer(answers *bufio.Reader, method string) (*http.Response, string, error) {
	response := must(http.ReadResponse(answers, &http.Request{Method: method}))
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response, string(body), err
}

func TestALongAnswerIsNotChunkedForHTTP10(t *testing.T) {
	long := strings.Repeat("0123456789", 100_000)
	url, _, _ := start(t, serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		if r.URL.Path == "/sized" {
			w.Header().Set("Content-Length", fmt.Sprint(len(long)))
		}
		_, _ = io.Copy(w, io.LimitReader(strings.NewReader(long), int64(len(long))))
		if r.URL.Path == "/broken" {
			panic(http.ErrAbortHandler)
		}
	}))
	const rest = " HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
	for method, want := range map[string]string{http.MethodGet: long, http.MethodHead: ""} {
		answers, _ := sendRaw(t, url, method+" /sized"+rest+method+" /unsized"+rest)
		for _, length := range []int64{int64(len(long)), -1} {
			response, body, err := readAnswer(answers, method)
			if err != nil || body != want || response.ContentLength != length || response.Close != (length < 0) {
				t.Errorf("%s of length %d: got %d bytes, %v, %+v", method, length, len(body), err, response)
			}
		}
		if extra, err := io.ReadAll(answers); len(extra) > 0 || err != nil {
			t.Errorf("%s: %d bytes and %v after the last answer", method, len(extra), err)
		}
	}

	answers, _ := sendRaw(t, url, "GET /broken"+rest)
	if _, err := io.ReadAll(answers); err == nil {
		t.Error("an answer that failed halfway ended as a whole one does")
	}
}

func TestAnEndlessAnswerStopsWhenItsHTTP10ClientLeaves(t *testing.T) {
	stopped := make(chan struct{})
	url, _, _ := start(t, serve(func(w http.ResponseWriter, _ *http.Request) {
		defer close(stopped)
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1000))
		}
	}))
	answers, conn := sendRaw(t, url, "GET / HTTP/1.0\r\n\r\n")
	must(io.CopyN(io.Discard, answers, 1<<20))
	_ = conn.Close()
	<-stopped
}

func TestAConnectionPastTheLimitIsRefusedUntilAnotherCloses(t *testing.T) {
	server := serve(func(http.ResponseWriter, *http.Request) {})
	server.MaxConnections = 1
	url, client, _ := start(t, server)
	answers, first := sendRaw(t, url, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
	_, _, _ = readAnswer(answers, http.MethodGet)

	answers, _ = sendRaw(t, url, "")
	refusal, _, err := readAnswer(answers, http.MethodGet)
	if err != nil || refusal.StatusCode != http.StatusServiceUnavailable || !refusal.Close ||
		refusal.Header.Get("X-Content-Type-Options") != "nosniff" {
		t.Errorf("got %+v, %v", refusal, err)
	}
	_ = first.Close()
	testkit.Eventually(t, "a free connection", func() bool {
		status, _, _ := fetch(t, client, http.MethodGet, url, nil)
		return status == http.StatusOK
	})
}
