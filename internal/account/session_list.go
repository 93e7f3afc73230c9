package account

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/redisx"
	"snapup/lua"
)

// Each user's tokens are listed in a sorted set, by time of login. Requests renew only the session,
// to stay cheap, so a sweep renews the lists and drops the tokens that have expired.
const (
	// SweepInterval is how often Sweep should run.
	SweepInterval     = time.Hour
	listLifetime      = 24 * time.Hour
	listPrefix        = "login:tokens-of:"
	sweepTurnKey      = "login:sweep"
	sweepPage         = 1000
	maxSessionsOfUser = 1000
)

var renameScript = lua.Script("session_rename")

func listKey(userID ident.User) string { return listPrefix + userID.String() }

// enlist adds a new session to its user's list, and ends the oldest past the limit.
func (s *Sessions) enlist(ctx context.Context, userID ident.User, token string) error {
	pipe, key := s.redis.TxPipeline(), listKey(userID)
	pipe.ZAdd(ctx, key, redis.Z{Score: float64(time.Now().UnixMicro()), Member: token})
	pipe.Expire(ctx, key, listLifetime)
	surplus := pipe.ZRange(ctx, key, 0, -maxSessionsOfUser-1)
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	return s.End(ctx, userID, surplus.Val()...)
}

// End logs the user out of these sessions.
func (s *Sessions) End(ctx context.Context, userID ident.User, tokens ...string) error {
	if len(tokens) == 0 {
		return nil
	}
	pipe := s.redis.Pipeline()
	for _, token := range tokens {
		pipe.Del(ctx, SessionKey(token))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err // the tokens stay listed, for the next attempt to find
	}
	return s.redis.ZRem(ctx, listKey(userID), tokens).Err()
}

func (s *Sessions) endOthers(ctx context.Context, userID ident.User, kept string) error {
	tokens, err := s.redis.ZRange(ctx, listKey(userID), 0, -1).Result()
	if err != nil {
		return err
	}
	return s.End(ctx, userID, slices.DeleteFunc(tokens, func(token string) bool { return token == kept })...)
}

// rename shows the user's new name and picture in all their sessions. current may be one that a tool wrote, and so unlisted.
func (s *Sessions) rename(ctx context.Context, user User, current string) error {
	tokens, err := s.redis.ZRange(ctx, listKey(user.ID), 0, -1).Result()
	if err != nil {
		return err
	}
	pipe := s.redis.Pipeline()
	for _, token := range append(tokens, current) {
		renameScript.Eval(ctx, pipe, []string{SessionKey(token)}, user.NickName, user.Icon)
	}
	_, err = pipe.Exec(ctx)
	return err
}

func (s *Sessions) user(ctx context.Context, token string) (User, error) {
	fields, err := s.redis.HGetAll(ctx, SessionKey(token)).Result()
	if err != nil {
		return User{}, err
	}
	id, err := strconv.ParseInt(fields["id"], 10, 64)
	if err != nil {
		return User{}, fault.ErrUnauthorized
	}
	return User{ID: ident.User(id), NickName: fields["nickName"], Icon: fields["icon"]}, nil
}

// Sweep tends every user's list, unless another instance has just done so.
func (s *Sessions) Sweep(ctx context.Context) error {
	if myTurn, err := s.redis.SetNX(ctx, sweepTurnKey, 1, SweepInterval/2).Result(); err != nil || !myTurn {
		return err
	}
	return redisx.EachMaster(ctx, s.redis, func(ctx context.Context, master *redis.Client) error {
		for cursor := uint64(0); ; {
			lists, next, err := master.Scan(ctx, cursor, listPrefix+"*", sweepPage).Result()
			if err == nil {
				err = s.tend(ctx, lists)
			}
			if cursor = next; err != nil || cursor == 0 {
				return err
			}
		}
	})
}

func (s *Sessions) tend(ctx context.Context, lists []string) error {
	pipe := s.redis.Pipeline()
	tokens := map[string]*redis.StringSliceCmd{}
	for _, list := range lists {
		tokens[list] = pipe.ZRange(ctx, list, 0, -1)
		pipe.Expire(ctx, list, listLifetime)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	type entry struct{ list, token string }
	alive := map[entry]*redis.IntCmd{}
	for list, reply := range tokens {
		for _, token := range reply.Val() {
			alive[entry{list, token}] = pipe.Exists(ctx, SessionKey(token))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for listed, reply := range alive {
		if reply.Val() == 0 {
			pipe.ZRem(ctx, listed.list, listed.token)
		}
	}
	_, err := pipe.Exec(ctx)
	return err
}
