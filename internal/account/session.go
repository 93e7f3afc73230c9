package account

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/redisx"
)

const (
	// SessionLifetime is how long a session lasts after the last request that carried its token.
	SessionLifetime = 30 * time.Minute
	maxTokenBytes   = 128
)

// Sessions keeps login tokens in Redis, in the same keys as the course. Nothing is cached in memory, so a logout takes
// effect on every instance at once.
type Sessions struct {
	redis   redis.UniversalClient
	lookups *batch.Batcher[sessionLookup]
}

type sessionLookup struct {
	token  string
	userID ident.User
}

// NewSessions makes the session store.
func NewSessions(client redis.UniversalClient) *Sessions {
	s := &Sessions{redis: client}
	limits := batch.Limits{Size: 1000, Queued: 20, Wait: 500 * time.Millisecond, Timeout: 900 * time.Millisecond}
	s.lookups = batch.New(limits, s.lookUp)
	return s
}

// SessionKey names the hash that holds a session. Its field "id" is the id of the user.
func SessionKey(token string) string { return "login:token:" + token }

// MayBeToken reports whether text could be a token at all, and so is worth looking up in Redis.
func MayBeToken(token string) bool { return token != "" && len(token) <= maxTokenBytes }

// Start logs user in and returns the token.
func (s *Sessions) Start(ctx context.Context, user User) (string, error) {
	var secret [16]byte
	_, _ = rand.Read(secret[:]) // never fails
	token := hex.EncodeToString(secret[:])
	_, err := s.redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, SessionKey(token), "id", user.ID, "nickName", user.NickName, "icon", user.Icon)
		pipe.Expire(ctx, SessionKey(token), SessionLifetime)
		return nil
	})
	if err != nil {
		return "", err
	}
	return token, s.addToList(ctx, user.ID, token)
}

// UserID returns who holds token, and extends the session. It fails with fault.ErrUnauthorized if nobody does.
func (s *Sessions) UserID(token string) (ident.User, error) {
	if !MayBeToken(token) {
		return 0, fault.ErrUnauthorized
	}
	found, err := s.lookups.Do(sessionLookup{token: token})
	if err == nil && found.userID <= 0 {
		return 0, fault.ErrUnauthorized
	}
	return found.userID, err
}

// Renew extends token's life without waiting for Redis.
func (s *Sessions) Renew(token string) {
	if MayBeToken(token) {
		s.lookups.Send(sessionLookup{token: token})
	}
}

func (s *Sessions) lookUp(ctx context.Context, lookups []sessionLookup) error {
	pipe := s.redis.Pipeline()
	replies := make([]*redis.StringCmd, len(lookups))
	for i, lookup := range lookups {
		key := SessionKey(lookup.token)
		replies[i] = pipe.HGet(ctx, key, "id")
		pipe.Expire(ctx, key, SessionLifetime)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, reply := range replies {
		if err := redisx.IgnoreNil(reply.Err()); err != nil && !redis.HasErrorPrefix(err, "WRONGTYPE") {
			return fmt.Errorf("%w: %w", fault.ErrBusy, err)
		}
		id, _ := strconv.ParseInt(reply.Val(), 10, 64)
		lookups[i].userID = ident.User(id)
	}
	return nil
}
