package httpserver

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"snapup/internal/platform/concurrency"
)

// lingerTime is how long a closing connection waits for a client that may still be sending.
const lingerTime = time.Second

// limitedListener accepts a bounded number of connections, and wraps each in a conn.
type limitedListener struct {
	net.Listener
	open *concurrency.Limiter
	// fullAnswer returns the HTTP response for a connection past the limit.
	fullAnswer func() []byte
}

func (l limitedListener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.open.TryAcquire(1) {
			return &conn{Conn: accepted, release: sync.OnceFunc(func() { l.open.Release(1) })}, nil
		}
		// The answer fits in a new socket's buffer, so this write cannot hold up the next client.
		_, _ = accepted.Write(l.fullAnswer())
		_ = accepted.Close()
	}
}

// conn is a connection whose deadlines are cheap to move, and whose Close does not destroy the last answer.
// Only the goroutine that serves it may read and write.
type conn struct {
	net.Conn
	reads, writes deadline
	// maybeSending is true while the client may be sending a part of its request that nobody will read.
	maybeSending atomic.Bool
	// release, if set, gives the connection's share back to the listener.
	release func()
}

func connOf(c *fasthttp.RequestCtx) *conn { return c.Conn().(*conn) }

// deadline avoids resetting the system's timer when it is moved to a later time, which happens three times
// in every request. If the timer then fires before the wanted time, it is set again and the call is repeated.
type deadline struct{ wanted, armed time.Time }

func (d *deadline) move(to time.Time, arm func(time.Time) error) error {
	d.wanted = to
	if !d.armed.IsZero() && (to.IsZero() || to.After(d.armed)) {
		return nil
	}
	d.armed = to
	return arm(to)
}

// rearmIfEarly reports whether err came from a timer that fired before the wanted time, and sets it again if so.
func (d *deadline) rearmIfEarly(err error, arm func(time.Time) error) bool {
	if err == nil || !errors.Is(err, os.ErrDeadlineExceeded) || d.armed.Equal(d.wanted) {
		return false
	}
	d.armed = d.wanted
	return arm(d.wanted) == nil
}

func (c *conn) SetReadDeadline(t time.Time) error  { return c.reads.move(t, c.Conn.SetReadDeadline) }
func (c *conn) SetWriteDeadline(t time.Time) error { return c.writes.move(t, c.Conn.SetWriteDeadline) }
func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if c.reads.rearmIfEarly(err, c.Conn.SetReadDeadline) {
		return c.Conn.Read(into)
	}
	return n, err
}

func (c *conn) Write(content []byte) (int, error) {
	n, err := c.Conn.Write(content)
	if c.writes.rearmIfEarly(err, c.Conn.SetWriteDeadline) {
		rest, err := c.Conn.Write(content[n:])
		return n + rest, err
	}
	return n, err
}

// resetOnClose makes Close end the connection with a reset, which the client sees as an error.
func (c *conn) resetOnClose() {
	c.maybeSending.Store(false)
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
}

// Close first discards, for a short while, whatever the client is still sending. Closing a socket that has
// unread input resets the connection, and the client could then lose the answer that says why it was refused.
func (c *conn) Close() error {
	if c.release != nil {
		defer c.release()
	}
	if c.maybeSending.Load() && c.Conn.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		if tcp, ok := c.Conn.(*net.TCPConn); ok {
			_ = tcp.CloseWrite() // A client that reads until the end of the connection need not wait.
		}
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}
