package httpserver_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"snapup/internal/platform/httpserver"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T, server httpserver.Server) (url string, client *http.Client, stop func()) {
	t.Helper()
	listener := must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener) }()
	client = &http.Client{Transport: &http.Transport{}}
	t.Cleanup(func() {
		client.CloseIdleConnections()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return "http://" + listener.Addr().String(), client, stop
}

func fetch(t *testing.T, client *http.Client, method, url string, body io.Reader) (int, string, error) {
	t.Helper()
	response, err := client.Do(must(http.NewRequestWithContext(t.Context(), method, url, body)))
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

func serve(handler http.HandlerFunc) httpserver.Server { return httpserver.Server{Handler: handler} }

func TestBodiesOfAnySizeTravelWholeBothWays(t *testing.T) {
	url, client, _ := start(t, serve(func(w http.ResponseWriter, r *http.Request) {
		content := must(io.ReadAll(r.Body))
		w.WriteHeader(http.StatusAccepted)
		for ; len(content) > 0; content = content[min(len(content), 7001):] {
			must(w.Write(content[:min(len(content), 7001)]))
		}
	}))
	for _, size := range []int{0, 1, 8 << 10, 32 << 10, 32<<10 + 1, 35_005, 5 << 20} {
		var sent strings.Builder
		for i := 0; sent.Len() < size; i++ {
			fmt.Fprint(&sent, i, " ")
		}
		want := sent.String()[:size]
		// The second reader hides its length, so it is sent in chunks.
		for _, body := range []io.Reader{strings.NewReader(want), io.MultiReader(strings.NewReader(want))} {
			status, got, err := fetch(t, client, http.MethodPost, url, body)
			if err != nil || status != http.StatusAccepted || got != want {
				t.Errorf("%d bytes: got status %d, %d bytes, %v", size, status, len(got), err)
			}
		}
	}
}

func TestAClientStillSendingReadsItsRefusal(t *testing.T) {
	url, client, _ := start(t, serve(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	}))
	for range 3 {
		status, _, err := fetch(t, client, http.MethodPost, url, bytes.NewReader(make([]byte, 8<<20)))
		if status != http.StatusRequestEntityTooLarge {
			t.Fatalf("got %d, %v", status, err)
		}
	}
}

func TestACutOffBodyIsAnError(t *testing.T) {
	result := make(chan error, 1)
	url, _, _ := start(t, serve(func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		result <- err
	}))
	for _, framing := range []string{
		"Content-Length: 100000\r\n", "Transfer-Encoding: chunked\r\n\r\nfffff", "Transfer-Encoding: chunked\r\n\r\nc34e",
	} {
		conn := must((&net.Dialer{}).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://")))
		must(fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: a\r\n%s\r\n%049998d\r\n", framing, 0))
		_ = conn.Close()
		if err := <-result; err == nil {
			t.Errorf("with %q, half a body passed for a whole one", framing)
		}
	}
}

func TestAnUnreadBodyIsNeverTakenForTheNextRequest(t *testing.T) {
	url, _, _ := start(t, httpserver.Server{Shortcut: func(c *fasthttp.RequestCtx) bool {
		c.SetBody(c.Path())
		return true
	}})
	conn := must((&net.Dialer{}).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://")))
	defer conn.Close()
	body := strings.Repeat("GET /hidden HTTP/1.1\r\nHost: a\r\n\r\n", 1000)
	must(fmt.Fprintf(conn, "POST /first HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", len(body), body))
	must(fmt.Fprint(conn, "GET /second HTTP/1.1\r\nHost: a\r\n\r\n"))
	answers := bufio.NewReader(conn)
	for _, want := range []string{"/first", "/second"} {
		response := must(http.ReadResponse(answers, nil))
		if got := string(must(io.ReadAll(response.Body))); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestAPanicBreaksOnlyItsOwnAnswer(t *testing.T) {
	url, client, _ := start(t, httpserver.Server{
		Shortcut: func(c *fasthttp.RequestCtx) bool {
			if string(c.Path()) == "/hot" {
				panic("in the shortcut")
			}
			return false
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/halfway" {
				must(w.Write(make([]byte, 1<<20)))
			}
			panic("in the handler")
		}),
	})
	for _, path := range []string{"/hot", "/early"} {
		if status, _, err := fetch(t, client, http.MethodGet, url+path, nil); status != http.StatusInternalServerError {
			t.Errorf("%s: got %d, %v", path, status, err)
		}
	}
	if _, _, err := fetch(t, client, http.MethodGet, url+"/halfway", nil); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a long answer that failed halfway ended with %v", err)
	}
}

func TestAnEndlessAnswerStopsWhenItsClientLeaves(t *testing.T) {
	stopped := make(chan struct{}, 2)
	url, client, _ := start(t, serve(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1000))
		}
		stopped <- struct{}{}
	}))
	for _, method := range []string{http.MethodGet, http.MethodHead} {
		_ = must(client.Do(must(http.NewRequestWithContext(t.Context(), method, url, nil)))).Body.Close()
		<-stopped
	}
}

func TestStoppingLetsARequestInFlightFinish(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	url, client, stop := start(t, serve(func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-release
		must(fmt.Fprint(w, r.Context().Err()))
	}))
	go func() {
		<-arrived
		stop()
		for {
			conn, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "http://"))
			if err != nil {
				close(release)
				return
			}
			_ = conn.Close()
		}
	}()
	if _, got, err := fetch(t, client, http.MethodGet, url, nil); got != "<nil>" {
		t.Fatalf("got %q, %v", got, err)
	}
}
