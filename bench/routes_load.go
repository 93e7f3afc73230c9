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
	// Requests that are still unanswered this long after a measurement began are cut off. loneCellLimit applies when
	// there is only one connection.
	cellLimit     = 1500 * time.Millisecond
	loneCellLimit = 5 * time.Second
)

type connection struct {
	net.Conn
	reader *bufio.Reader
	broken bool
}

// cell is one cell of the table: the answers to one route with one number of connections.
type cell struct {
	mu                                    sync.Mutex
	successes, refusals, failures, cutOff int
	latencies                             []time.Duration
	elapsed                               time.Duration
	// firstProblem describes the first answer that was not a success.
	firstProblem string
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
		c.failures = c.failures + 1
		c.firstProblem = cmp.Or(c.firstProblem, err.Error())
		return false
	case status == http.StatusOK && refused == (r.refusal != "") && bytes.Contains(body, []byte(r.refusal)):
		c.successes = c.successes + 1
		c.latencies = append(c.latencies, took)
		return true
	case refused && status != http.StatusInternalServerError:
		c.refusals++
	default:
		c.failures++
	}
	if c.firstProblem == "" {
		c.firstProblem = fmt.Sprintf("%d %.150s", status, strings.TrimSpace(string(body)))
	}
	return false
}

func (s *routeBench) closeConnections() {
	for _, c := range s.connections {
		c.Close()
	}
	s.connections = nil
}

func (s *routeBench) connectUpTo(ctx context.Context, count int) error {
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

// sendFor has each connection send requests one after another, at least one, for the given time. It then waits for the
// last answers.
func (s *routeBench) sendFor(ctx context.Context, r *row, connections int, sending time.Duration) (*cell, error) {
	if err := s.connectUpTo(ctx, connections); err != nil {
		return nil, err
	}
	limit := cellLimit
	if connections == 1 {
		limit = loneCellLimit
	}
	result := &cell{}
	began := time.Now()
	var senders sync.WaitGroup
	for _, c := range s.connections[:connections] {
		senders.Go(func() {
			// This fails only on a closed connection, where the write will fail too.
			_ = c.SetDeadline(began.Add(limit))
			var answer fasthttp.Response
			for s.exchange(c, r, &answer, result) && time.Since(began) < sending {
				answer.Reset()
			}
		})
	}
	senders.Wait()
	result.elapsed = time.Since(began)
	if result.cutOff > 0 {
		return result, s.abandonRequests(ctx)
	}
	return result, nil
}

// exchange sends one request and counts its answer. It reports whether the connection can send another.
func (s *routeBench) exchange(c *connection, r *row, answer *fasthttp.Response, result *cell) bool {
	sequence := int(r.nextSequence.Add(1) - 1)
	request := s.request(r.route, sequence)
	if request == nil {
		return false
	}
	sent := time.Now()
	_, err := c.Write(request)
	if err == nil {
		// Wait for the first byte here, because fasthttp would report a timeout as the end of the stream.
		_, err = c.reader.Peek(1)
	}
	if err == nil {
		err = answer.Read(c.reader)
	}
	if result.count(r.route, answer, time.Since(sent), err) && r.request == uploadRequest {
		s.keepUpload(sequence, answer.Body())
	}
	c.broken = err != nil || answer.ConnectionClose()
	if c.broken {
		c.Close()
	}
	return !c.broken
}
