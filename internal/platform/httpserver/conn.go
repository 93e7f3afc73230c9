package httpserver

import (
	"errors"
	"io"
	"net"
	"os"
	"time"
)

const lingerTime = time.Second

type listenerOfConns struct{ net.Listener }

func (l listenerOfConns) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &conn{Conn: accepted}, nil
}

// conn makes deadlines cheap and closing gentle. Only the goroutine that serves it reads and writes.
type conn struct {
	net.Conn
	reads, writes deadline
	// unread is set if the client may still be sending a body that was refused.
	unread bool
}

// deadline leaves its timer alone when it moves later, as it does three times a request.
// If the timer then fires too early, it is set again and the call repeated.
type deadline struct{ wanted, armed time.Time }

func (d *deadline) move(to time.Time, arm func(time.Time) error) error {
	if d.wanted = to; !d.armed.IsZero() && (to.IsZero() || to.After(d.armed)) {
		return nil
	}
	d.armed = to
	return arm(to)
}

func (d *deadline) firedEarly(err error, arm func(time.Time) error) bool {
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
	if c.reads.firedEarly(err, c.Conn.SetReadDeadline) {
		return c.Conn.Read(into)
	}
	return n, err
}

func (c *conn) Write(content []byte) (int, error) {
	n, err := c.Conn.Write(content)
	if c.writes.firedEarly(err, c.Conn.SetWriteDeadline) {
		rest, err := c.Conn.Write(content[n:])
		return n + rest, err
	}
	return n, err
}

// Close first lets a client that is still sending read its refusal, which a reset would destroy.
func (c *conn) Close() error {
	if c.unread && c.Conn.SetReadDeadline(time.Now().Add(lingerTime)) == nil {
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	return c.Conn.Close()
}
