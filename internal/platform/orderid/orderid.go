// Package orderid makes order ids in the course's layout: a sign bit, 31 bits of seconds since 2022,
// and 32 bits from a Redis counter.
package orderid

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/lua"
)

const (
	// BlockBits low bits number the ids of one block, which belongs to one Generator.
	// The 16 bits above them are the tick of the second at which the block was taken.
	BlockBits = 16
	// MaxTake is the most ids that one call may take.
	MaxTake = 1 << BlockBits
	// BlockLife bounds how much older than its order an id's time is.
	BlockLife = 2 * time.Second

	epochSeconds   = 1640995200
	ticksPerSecond = 62_500 // as in lua/orderid_block.lua
)

var blockScript = lua.Script("orderid_block")

// Generator hands out ids from blocks, so that most need no round trip.
type Generator struct {
	redis redis.Scripter

	mu        sync.Mutex
	next, end int64
	taken     time.Time
}

// CounterKey names the counter that all generators share.
const CounterKey = "icr:order"

// New makes a Generator.
func New(client redis.Scripter) *Generator { return &Generator{redis: client} }

// Take returns the first of count consecutive ids.
func (g *Generator) Take(ctx context.Context, count int) (int64, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.next+int64(count) > g.end || time.Since(g.taken) > BlockLife {
		tick, err := blockScript.Run(ctx, g.redis, []string{CounterKey}).Int64()
		if err != nil {
			return 0, err
		}
		g.next = (tick/ticksPerSecond-epochSeconds)<<32 | tick%ticksPerSecond<<BlockBits
		g.end, g.taken = g.next+MaxTake, time.Now()
	}
	first := g.next
	g.next += int64(count)
	return first, nil
}

// Time is the second in which id's block was taken.
func Time(id int64) time.Time { return time.Unix(id>>32+epochSeconds, 0) }

// First is the lowest id of the second t.
func First(t time.Time) int64 { return (t.Unix() - epochSeconds) << 32 }
