package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	warmUpTime = 30 * time.Millisecond
	cellTime   = 250 * time.Millisecond
	// A cell is cut off this long after it began, whatever is unanswered.
	cellLimit     = 1500 * time.Millisecond
	loneCellLimit = 5 * time.Second
)

type connection struct {
	net.Conn
	reader *bufio.Reader
	broken bool
}

// cell is the answers to one route with one number of connections.
type cell struct {
	mu                                    sync.Mutex
	successes, refusals, failures, cutOff int
	latencies                             []time.Duration
	elapsed                               time.Duration
	// complaint is the first answer that was no success.
	complaint string
}

func (c *cell) median() time.Duration {
	slices.Sort(c.latencies)
	return c.latencies[len(c.latencies)/2]
}

func (c *cell) count(r route, answer *fasthttp.Response, took time.Duration, err error) (succeeded bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status, body := answer.StatusCode(), answer.Body()
	refused := bytes.HasPrefix(body, []byte(`{"success":false`))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, fasthttp.ErrTimeout):
		c.cutOff++
		return false
	case err != nil:
		c.failures, c.complaint = c.failures+1, cmp.Or(c.complaint, err.Error())
		return false
	case status == http.StatusOK && refused == (r.refusal != "") && bytes.Contains(body, []byte(r.refusal)):
		c.successes, c.latencies = c.successes+1, append(c.latencies, took)
		return true
	case refused && status != http.StatusInternalServerError:
		c.refusals++
	default:
		c.failures++
	}
	if c.complaint == "" {
		c.complaint = fmt.Sprintf("%d %.150s", status, strings.TrimSpace(string(body)))
	}
	return false
}

func (s *stage) hangUp() {
	for _, c := range s.connections {
		c.Close()
	}
	s.connections = nil
}

func (s *stage) connectUpTo(ctx context.Context, count int) error {
	s.connections = slices.DeleteFunc(s.connections, func(c *connection) bool { return c.broken })
	for len(s.connections) < count {
		conn, err := (&net.Dialer{}).DialContext(ctx, "tcp", s.address())
		if err != nil {
			return err
		}
		s.connections = append(s.connections, &connection{Conn: conn, reader: bufio.NewReader(conn)})
	}
	return ctx.Err()
}

// press has each connection send one request after another for a time, at least once, and waits for the last answers.
func (s *stage) press(ctx context.Context, r *row, connections int, sending time.Duration) (*cell, error) {
	if err := s.connectUpTo(ctx, connections); err != nil {
		return nil, err
	}
	limit := cellLimit
	if connections == 1 {
		limit = loneCellLimit
	}
	result, began := &cell{}, time.Now()
	var senders sync.WaitGroup
	for _, c := range s.connections[:connections] {
		senders.Go(func() {
			_ = c.SetDeadline(began.Add(limit)) // on a closed connection the write fails too
			var answer fasthttp.Response
			for s.exchange(c, r, &answer, result) && time.Since(began) < sending {
				answer.Reset()
			}
		})
	}
	senders.Wait()
	if result.elapsed = time.Since(began); result.cutOff > 0 {
		return result, s.abandonRequests(ctx)
	}
	return result, nil
}

// exchange reports whether the connection can send another.
func (s *stage) exchange(c *connection, r *row, answer *fasthttp.Response, result *cell) bool {
	turn := int(r.turns.Add(1) - 1)
	request := s.request(r.route, turn)
	if request == nil {
		return false
	}
	sent := time.Now()
	_, err := c.Write(request)
	if err == nil {
		_, err = c.reader.Peek(1) // fasthttp would report a timeout here as the end of the stream
	}
	if err == nil {
		err = answer.Read(c.reader)
	}
	if result.count(r.route, answer, time.Since(sent), err) && r.request == uploadRequest {
		s.keepUpload(turn, answer.Body())
	}
	if c.broken = err != nil || answer.ConnectionClose(); c.broken {
		c.Close()
	}
	return !c.broken
}
