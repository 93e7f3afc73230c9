package httpserver

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestASilentClientIsCutOffAtTheLastDeadlineSet(t *testing.T) {
	for _, seconds := range [][]int{{30}, {30, 90}, {90, 30}, {30, 90, 60}, {10, 0, 20}} {
		for _, call := range []func(*conn, []byte) (int, error){(*conn).Read, (*conn).Write} {
			synctest.Test(t, func(t *testing.T) {
				server, client := net.Pipe()
				defer client.Close()
				c, start := &conn{Conn: server}, time.Now()
				for _, s := range seconds {
					if s == 0 {
						_ = c.SetDeadline(time.Time{})
					} else {
						_ = c.SetDeadline(start.Add(time.Duration(s) * time.Second))
					}
				}
				_, err := call(c, make([]byte, 1))
				want := time.Duration(seconds[len(seconds)-1]) * time.Second
				if !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(start) != want {
					t.Errorf("deadlines %d: ended after %s with %v", seconds, time.Since(start), err)
				}
			})
		}
	}
}

func TestAWriteGoesOnWholePastAnEarlierDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, client := net.Pipe()
		c := &conn{Conn: server}
		_ = c.SetWriteDeadline(time.Now().Add(time.Second))
		_ = c.SetWriteDeadline(time.Now().Add(time.Minute))
		go func() {
			_, _ = c.Write([]byte("first, second"))
			_ = c.Close()
		}()
		first, _ := io.ReadAll(io.LimitReader(client, 5))
		time.Sleep(2 * time.Second)
		if rest, _ := io.ReadAll(client); string(first)+string(rest) != "first, second" {
			t.Errorf("got %q and %q", first, rest)
		}
	})
}
