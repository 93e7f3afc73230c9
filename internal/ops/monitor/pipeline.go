// Package monitor watches a running system: the order pipeline, each sale's last minutes, and Redis's settings.
package monitor

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/stream"
	"snapup/lua"
)

const (
	shownLetters = 50
	// shownRunes cuts the fields of a dead letter, which can hold anything.
	shownRunes  = 200
	listTimeout = time.Second
)

var surveyScript = lua.Script("stream_survey")

// Stream is how far the workers are behind on one order stream.
type Stream struct {
	Name        string   `json:"name"`
	Backlog     int64    `json:"backlog" doc:"Entries in the stream, which is what --backlog-limit bounds."`
	Pending     int64    `json:"pending" doc:"Read by a worker, and not yet acknowledged."`
	OldestAgeMs int64    `json:"oldestAgeMs" doc:"Of the oldest order not yet stored; 0 if there is none."`
	Workers     []Worker `json:"workers"`
}

// Worker is a consumer of a stream.
type Worker struct {
	Name    string `json:"name"`
	Pending int64  `json:"pending"`
	IdleMs  int64  `json:"idleMs"`
	Live    bool   `json:"live" doc:"False after 15 s of silence: it is dead, frozen, or waiting for MySQL."`
}

// LiveWorkers counts the workers that are reading.
func (s Stream) LiveWorkers() (count int) {
	for _, worker := range s.Workers {
		if worker.Live {
			count++
		}
	}
	return count
}

// DeadLetter is an entry that could not be stored. Its ids are text, as the entry has them.
type DeadLetter struct {
	EntryID   string       `json:"entryId"`
	Reason    string       `json:"reason"`
	OrderID   string       `json:"orderId"`
	UserID    string       `json:"userId"`
	VoucherID string       `json:"voucherId"`
	Time      apitime.Time `json:"time"`
}

// PipelineState is the way from Redis to MySQL at one moment.
type PipelineState struct {
	Streams   []Stream     `json:"streams"`
	DeadCount int64        `json:"deadCount"`
	Dead      []DeadLetter `json:"dead" doc:"The newest 50."`
}

// Pipeline reads the order streams.
type Pipeline struct {
	DB    *sqlx.DB
	Redis redis.UniversalClient

	lastListed atomic.Pointer[[]string]
}

// State works without MySQL, because that is when the backlog matters most.
func (p *Pipeline) State(ctx context.Context) (state PipelineState, err error) {
	for _, name := range p.streamNames(ctx) {
		surveyed, err := survey(ctx, p.Redis, name)
		if err != nil {
			return state, err
		}
		state.Streams = append(state.Streams, surveyed)
	}
	if state.DeadCount, err = p.Redis.XLen(ctx, sale.DeadStream).Result(); err != nil {
		return state, err
	}
	entries, err := p.Redis.XRevRangeN(ctx, sale.DeadStream, "+", "-", shownLetters).Result()
	state.Dead = make([]DeadLetter, len(entries))
	for i, entry := range entries {
		state.Dead[i] = deadLetterOf(entry)
	}
	return state, err
}

func (p *Pipeline) streamNames(ctx context.Context) []string {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, err := sale.Streams(ctx, p.DB)
	if last := p.lastListed.Load(); err != nil && last != nil {
		return *last
	}
	p.lastListed.Store(&names)
	return names
}

func survey(ctx context.Context, client redis.Scripter, name string) (Stream, error) {
	values, err := surveyScript.Run(ctx, client, []string{name}, sale.Group).Slice()
	if err != nil {
		return Stream{}, fmt.Errorf("reading %s: %w", name, err)
	}
	s := Stream{Name: name, Backlog: values[0].(int64), Pending: values[1].(int64), OldestAgeMs: values[2].(int64), Workers: []Worker{}}
	for v := range slices.Chunk(values[3:], 3) {
		idleMs := v[2].(int64)
		s.Workers = append(s.Workers, Worker{Name: v[0].(string), Pending: v[1].(int64), IdleMs: idleMs, Live: idleMs <= stream.GoneAfter.Milliseconds()})
	}
	return s, nil
}

func deadLetterOf(entry redis.XMessage) DeadLetter {
	field := func(name string) string {
		text, _ := entry.Values[name].(string)
		return fmt.Sprintf("%.*s", shownRunes, text)
	}
	return DeadLetter{
		EntryID: entry.ID, Reason: field(stream.FieldReason), Time: apitime.Of(sale.EntryTime(entry.ID)),
		OrderID: field("id"), UserID: field("userId"), VoucherID: field("voucherId"),
	}
}
