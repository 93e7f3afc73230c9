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

// Each user's tokens are listed in a sorted set, scored by the time of login, so that a change of name or password can
// reach all their sessions. To stay cheap, a request extends only its own session and not the list. Sweep extends the
// lists instead, and removes the tokens that have expired.
const (
	// SweepInterval is how often Sweep should run.
	SweepInterval     = time.Hour
	listLifetime      = 24 * time.Hour
	listPrefix        = "login:tokens-of:"
	sweepClaimKey     = "login:sweep"
	keysPerScan       = 1000
	maxSessionsOfUser = 1000
)

var renameScript = lua.Script("session_rename")

func listKey(userID ident.User) string { return listPrefix + userID.String() }

// addToList adds a new session to its user's list. If the user then has too many sessions, it ends the oldest.
func (s *Sessions) addToList(ctx context.Context, userID ident.User, token string) error {
	key := listKey(userID)
	pipe := s.redis.TxPipeline()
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
		return err // the tokens stay in the list, so that a retry finds them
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

// rename writes the user's new nickname and picture to all their sessions. The token of the current request is passed
// too, because a session that a load test wrote straight to Redis is in no list.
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

// Sweep extends every user's list of tokens and removes the expired ones from it. It does nothing if any instance has
// begun a sweep within the last half interval.
func (s *Sessions) Sweep(ctx context.Context) error {
	claimed, err := s.redis.SetNX(ctx, sweepClaimKey, 1, SweepInterval/2).Result()
	if err != nil || !claimed {
		return err
	}
	return redisx.EachMaster(ctx, s.redis, func(ctx context.Context, master *redis.Client) error {
		var cursor uint64
		for {
			lists, next, err := master.Scan(ctx, cursor, listPrefix+"*", keysPerScan).Result()
			if err != nil {
				return err
			}
			if err := s.sweepLists(ctx, lists); err != nil {
				return err
			}
			if next == 0 {
				return nil
			}
			cursor = next
		}
	})
}

func (s *Sessions) sweepLists(ctx context.Context, lists []string) error {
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
