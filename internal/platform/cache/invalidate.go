package cache

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/loop"
	"snapup/lua"
)

const (
	channel          = "cached:invalidations"
	sequenceKey      = "cached:sequence"
	sequenceLifetime = 24 * time.Hour
	checkEvery       = 250 * time.Millisecond
	deliveryGrace    = 100 * time.Millisecond // for an announcement that is on its way
	keysPerMessage   = 1000
	maxUnsent        = 100_000
)

var announceScript = lua.Script("cache_announce")

// Run follows the invalidations of all instances until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	defer h.end()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { h.listen(ctx) })
	loop.Every(ctx, h.log, "reaching the caches' Redis", checkEvery, func(ctx context.Context) error {
		err := h.check(ctx)
		if err != nil {
			h.down.Store(true)
		}
		return err
	})
}

// invalidate empties Redis before memory, or a reader in between would bring the old value back.
func (h *Hub) invalidate(ctx context.Context, redisKeys []string) {
	for keys := range slices.Chunk(redisKeys, keysPerMessage) {
		err := h.Redis(context.WithoutCancel(ctx), func(ctx context.Context, _ redis.UniversalClient) error {
			return h.send(ctx, keys)
		})
		if err != nil {
			h.sendLater(keys)
		}
		h.forget(keys)
	}
}

func (h *Hub) forget(redisKeys []string) {
	for _, key := range redisKeys {
		h.versionOf(key).Add(1)
	}
}

func (h *Hub) send(ctx context.Context, redisKeys []string) error {
	pipe := h.redis.Pipeline()
	for _, key := range redisKeys {
		pipe.Del(ctx, key)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	message, _ := json.Marshal(redisKeys) // strings always encode
	_, err := h.announce(ctx, message)
	return err
}

// announce publishes message, unless it is empty, and returns the last announcement's number.
// A sequence starts at a random number, so a wiped Redis looks like missed announcements.
func (h *Hub) announce(ctx context.Context, message []byte) (int64, error) {
	return announceScript.Run(ctx, h.redis, []string{sequenceKey},
		rand.Int64N(1<<60), sequenceLifetime.Milliseconds(), channel, message).Int64()
}

// sendLater also keeps this instance away from Redis, which still holds the old values.
func (h *Hub) sendLater(redisKeys []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.down.Store(true)
	for _, key := range redisKeys {
		if len(h.unsent) < maxUnsent {
			h.unsent[key] = struct{}{}
		}
	}
}

func (h *Hub) sendUnsent(ctx context.Context) error {
	for {
		h.mu.Lock()
		keys := slices.Collect(maps.Keys(h.unsent))
		clear(h.unsent)
		if len(keys) == 0 {
			h.down.Store(false)
		}
		h.mu.Unlock()
		if len(keys) == 0 {
			return nil
		}
		for chunk := range slices.Chunk(keys, keysPerMessage) {
			limited, cancel := context.WithTimeout(ctx, redisTimeout)
			err := h.send(limited, chunk)
			cancel()
			if err != nil {
				h.sendLater(keys)
				return err
			}
		}
	}
}

// listen leaves reconnecting to the client. What is lost meanwhile shows as a gap in the numbers.
func (h *Hub) listen(ctx context.Context) {
	subscription := h.redis.Subscribe(ctx, channel)
	defer context.AfterFunc(ctx, func() { _ = subscription.Close() })()
	for message := range subscription.Channel() {
		prefix, list, _ := strings.Cut(message.Payload, " ")
		number, err := strconv.ParseInt(prefix, 10, 64)
		var keys []string
		if err != nil || json.Unmarshal([]byte(list), &keys) != nil {
			continue
		}
		h.forget(keys)
		h.mu.Lock()
		if number != h.heard+1 {
			h.era.Add(1)
		}
		h.heard = number
		h.mu.Unlock()
	}
}

// check compares the last announcement made with the last one heard.
func (h *Hub) check(ctx context.Context) error {
	asked, heardBefore := now(), h.lastHeard()
	limited, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	made, err := h.announce(limited, nil)
	if err != nil {
		return err
	}
	if heardBefore != 0 && h.lastHeard() < made {
		loop.Sleep(ctx, deliveryGrace)
	}
	h.mu.Lock()
	if made < heardBefore || h.heard < made {
		h.era.Add(1)
		h.heard = made
	}
	h.mu.Unlock()
	h.informedAt.Store(int64(asked))
	return h.sendUnsent(ctx)
}

func (h *Hub) lastHeard() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.heard
}
