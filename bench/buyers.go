package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// A token is 23 random hex digits followed by the buyer's 9-digit id, so wrk can make the next one by counting.
	tokenPrefixLength = 23
	firstBuyerID      = 100_000_001
	loginLifetime     = 30 * time.Minute
	// writesPerSync is how many logins or entries share a transaction, and so a disk sync.
	writesPerSync = 2000
)

// buyers hands out ids that have not been used in this deployment.
type buyers struct {
	tokenPrefix string
	next        int
}

// crowd is a range of buyers with consecutive ids.
type crowd struct{ first, size int }

func newBuyers() buyers {
	random := make([]byte, tokenPrefixLength)
	rand.Read(random)
	return buyers{tokenPrefix: hex.EncodeToString(random)[:tokenPrefixLength], next: firstBuyerID}
}

func (b *buyers) take(size int) crowd {
	b.next += size
	return crowd{first: b.next - size, size: size}
}

func (b *buyers) token(id int) string { return b.tokenPrefix + strconv.Itoa(id) }

// logIn writes logins for new buyers straight to Redis, as the course's load tests do.
func (d *deployment) logIn(ctx context.Context, size int) (crowd, error) {
	c := d.buyers.take(size)
	return c, d.logInCrowd(ctx, c)
}

func (d *deployment) logInCrowd(ctx context.Context, c crowd) error {
	return d.writeForEach(ctx, c, func(pipe redis.Pipeliner, id int) {
		key := "login:token:" + d.buyers.token(id)
		pipe.HSet(ctx, key, "id", id, "nickName", "user_"+strconv.Itoa(id), "icon", "")
		pipe.Expire(ctx, key, loginLifetime)
	})
}

func (d *deployment) logInOne(ctx context.Context) (token string, err error) {
	c, err := d.logIn(ctx, 1)
	return d.buyers.token(c.first), err
}

// writeForEach writes to Redis for each buyer of a crowd. The writes may start a rewrite of the append-only file, so it
// waits for that to end, or it would slow the next measurement.
func (d *deployment) writeForEach(ctx context.Context, c crowd, write func(pipe redis.Pipeliner, id int)) error {
	pipe := d.redis.TxPipeline()
	for i := range c.size {
		write(pipe, c.first+i)
		if (i+1)%writesPerSync == 0 || i+1 == c.size {
			if _, err := pipe.Exec(ctx); err != nil {
				return err
			}
		}
	}
	for {
		info := d.redis.InfoMap(ctx, "persistence")
		if info.Err() != nil || info.Item("Persistence", "aof_rewrite_in_progress") != "1" {
			return info.Err()
		}
		time.Sleep(watchInterval)
	}
}
