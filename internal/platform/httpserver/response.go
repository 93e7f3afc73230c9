package httpserver

import (
	"io"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

// maxBufferedBytes is the size past which an answer is sent while its handler is still writing.
const maxBufferedBytes = 32 << 10

// callHandler answers a request with the standard handler.
//
// fasthttp sends nothing until this function returns, so the handler runs as a coroutine. A handler with a long
// answer is paused, and fasthttp resumes it each time it needs more. That bounds the memory of any answer.
func (s *Server) callHandler(c *fasthttp.RequestCtx) {
	r, err := newRequest(c)
	if err != nil {
		s.refuse(c, http.StatusBadRequest)
		return
	}
	w := &response{c: c, header: http.Header{}}
	w.resume, w.stop = iter.Pull(func(pause func(struct{}) bool) {
		defer s.recoverPanic(func() { w.panicked = true })
		w.pause = pause
		s.Handler.ServeHTTP(w, r)
	})
	_, stillWriting := w.resume()
	if w.panicked {
		s.refuse(c, http.StatusInternalServerError)
		return
	}
	for name, values := range w.header {
		for _, value := range values {
			c.Response.Header.Add(name, value)
		}
	}
	if stillWriting {
		w.sendAsStream()
	} else {
		w.sendWhole()
	}
}

// response is the handler's http.ResponseWriter. If the answer grows long, it is also the stream that fasthttp reads.
type response struct {
	c      *fasthttp.RequestCtx
	header http.Header
	// pending is what the handler has written and fasthttp has not taken yet.
	pending  []byte
	panicked bool
	// unwanted is set once nobody will read any more: the client has gone, or it asked only for the headers.
	unwanted bool

	// The handler calls pause. The connection's goroutine calls resume and stop.
	pause  func(struct{}) bool
	resume func() (struct{}, bool)
	stop   func()
}

// sendWhole sends the answer of a handler that has finished.
func (w *response) sendWhole() {
	w.c.Response.SetBodyRaw(w.pending)
	// For HEAD, fasthttp leaves out a length of zero, since the handler may just have skipped the body.
	// A handler that names no type either has no body to skip, and GET would say so.
	if len(w.pending) == 0 && w.header.Get("Content-Type") == "" {
		w.c.Response.Header.SetContentLength(0)
	}
}

// sendAsStream sends the answer of a handler that is still writing. The end of the body is marked by its length
// if the handler has declared one, and otherwise by chunks or, for HTTP/1.0, by closing the connection.
func (w *response) sendAsStream() {
	if length, err := strconv.Atoi(w.header.Get("Content-Length")); err == nil {
		w.c.SetBodyStream(w, length)
		return
	}
	if w.c.Request.Header.IsHTTP11() {
		w.c.SetBodyStream(w, unknownLength)
		return
	}
	// fasthttp chunks every stream of unknown length. So it is given an empty stream, whose length it must not
	// announce, and the body goes straight to the connection once the headers have been flushed.
	w.c.SetBodyStream(unframedBody{w}, 0)
	w.c.Response.Header.Del("Content-Length")
	w.c.Response.ImmediateHeaderFlush = true
	w.c.SetConnectionClose()
}

func (w *response) Header() http.Header    { return w.header }
func (w *response) WriteHeader(status int) { w.c.SetStatusCode(status) }

// Write behaves as a write to a socket does: when the reader goes away, it is the next write that fails.
// An answer that is written in one piece therefore never fails, which matters because huma panics if it does.
func (w *response) Write(content []byte) (int, error) {
	if w.unwanted {
		return 0, io.ErrClosedPipe
	}
	w.pending = append(w.pending, content...)
	if len(w.pending) > maxBufferedBytes {
		_ = w.FlushError()
	}
	return len(content), nil
}

// FlushError waits until fasthttp has taken what was written. http.ResponseController calls it.
func (w *response) FlushError() error {
	if !w.pause(struct{}{}) {
		w.pending = nil
		w.unwanted = true
		return io.ErrClosedPipe
	}
	return nil
}

// Read resumes the handler until it has written more. If the handler panics, Read fails,
// so that the client sees a broken answer and cannot mistake it for a short one.
func (w *response) Read(into []byte) (int, error) {
	for len(w.pending) == 0 {
		_, stillWriting := w.resume()
		if w.panicked {
			return 0, http.ErrAbortHandler
		}
		if !stillWriting && len(w.pending) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(into, w.pending)
	w.pending = w.pending[n:]
	return n, w.c.SetWriteDeadline(time.Now().Add(writeTimeout))
}

// Close makes the writes of a handler that is still paused fail, and waits for it to return.
func (w *response) Close() error {
	w.stop()
	return nil
}

// unframedBody looks empty to fasthttp. Reading it copies the whole answer to the connection instead.
type unframedBody struct{ answer *response }

func (b unframedBody) Read([]byte) (int, error) {
	connection := connOf(b.answer.c)
	if _, err := io.Copy(connection, b.answer); err != nil {
		connection.resetOnClose() // An orderly close would tell the client that the answer is complete.
		return 0, err
	}
	return 0, io.EOF
}

func (b unframedBody) Close() error { return b.answer.Close() }
