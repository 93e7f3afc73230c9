package httpserver

import (
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"time"

	"github.com/rs/zerolog"
	"github.com/valyala/fasthttp"
)

// maxBuffered is the size past which an answer is sent while its handler is still writing.
const maxBuffered = 32 << 10

// exchange answers one request. The handler runs as a coroutine, because fasthttp sends nothing until
// exchange returns: a long answer pauses its handler, and fasthttp then pulls the rest piece by piece.
func exchange(c *fasthttp.RequestCtx, handler http.Handler, log *zerolog.Logger) {
	r, err := newRequest(c)
	if err != nil {
		c.Error("malformed request target", http.StatusBadRequest)
		return
	}
	w := &response{c: c, header: http.Header{}}
	w.resume, w.abandon = iter.Pull(func(pause func(struct{}) bool) {
		defer survivePanic(log, func() { w.aborted = true })
		w.pause = pause
		handler.ServeHTTP(w, r)
	})
	_, unfinished := w.resume()
	if body, hasBody := r.Body.(*requestBody); hasBody && !body.ended {
		c.SetConnectionClose()
		c.Conn().(*conn).unread = true
	}
	if w.aborted {
		fail(c)
		return
	}
	for name, values := range w.header {
		for _, value := range values {
			c.Response.Header.Add(name, value)
		}
	}
	if unfinished {
		c.SetBodyStream(w, -1)
	} else {
		c.Response.SetBodyRaw(w.pending)
	}
}

// newRequest copies what it takes, since fasthttp reuses its buffers and handlers may keep strings.
func newRequest(c *fasthttp.RequestCtx) (*http.Request, error) {
	target := string(c.RequestURI())
	address, err := url.ParseRequestURI(target)
	if err != nil {
		return nil, err
	}
	r := &http.Request{
		Method: string(c.Method()), URL: address, RequestURI: target, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Host: string(c.Host()), RemoteAddr: Peer(c).String(), Header: http.Header{}, Body: http.NoBody,
	}
	for name, value := range c.Request.Header.All() {
		r.Header[string(name)] = append(r.Header[string(name)], string(value))
	}
	const chunked = -1
	if length := c.Request.Header.ContentLength(); length > 0 || length == chunked {
		r.ContentLength, r.Body = int64(length), &requestBody{Reader: c.RequestBodyStream(), due: length}
	}
	return r, nil
}

type requestBody struct {
	io.Reader
	// due is the announced length less what has come.
	due   int
	ended bool
}

func (b *requestBody) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	if b.due -= n; b.due > 0 && errors.Is(err, io.EOF) {
		return n, io.ErrUnexpectedEOF // fasthttp reports a body that was cut off as whole
	}
	b.ended = errors.Is(err, io.EOF)
	return n, err
}

func (b *requestBody) Close() error { return nil }

// response is written by the handler and, if it grows long, read by fasthttp.
type response struct {
	c       *fasthttp.RequestCtx
	header  http.Header
	pending []byte
	aborted bool

	pause   func(struct{}) bool
	resume  func() (struct{}, bool)
	abandon func()
}

func (w *response) Header() http.Header    { return w.header }
func (w *response) WriteHeader(status int) { w.c.SetStatusCode(status) }

func (w *response) Write(content []byte) (int, error) {
	if w.pending = append(w.pending, content...); len(w.pending) > maxBuffered {
		return len(content), w.FlushError()
	}
	return len(content), nil
}

// FlushError waits until what was written has been taken. http.ResponseController calls it.
func (w *response) FlushError() error {
	if !w.pause(struct{}{}) {
		w.pending = nil
		return io.ErrClosedPipe
	}
	return nil
}

func (w *response) Read(into []byte) (int, error) {
	for len(w.pending) == 0 {
		if _, unfinished := w.resume(); w.aborted {
			return 0, http.ErrAbortHandler // the client sees a broken answer, not a short one
		} else if !unfinished && len(w.pending) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(into, w.pending)
	w.pending = w.pending[n:]
	return n, w.c.SetWriteDeadline(time.Now().Add(writeTimeout))
}

// Close ends a handler whose client has gone.
func (w *response) Close() error {
	w.abandon()
	return nil
}
