package httpapi

import (
	"context"
	"net/http"
	"time"

	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/quota"
)

const (
	defaultAtOnce = 64
	// atOnceWaitingOutside suits a route that spends its time on a client or a provider, not on MySQL.
	atOnceWaitingOutside = 512

	changesPeriod = 10 * time.Minute

	// A body past smallBodyBytes first waits for its share of the route's room, which bounds what slow senders hold.
	smallBodyBytes = 8 << 10
	bodyRoomBytes  = 16 << 20
)

// routeLimits are one route's own, so that a flood on it leaves MySQL's connections to the other routes
// and to the work that keeps sales open. The calls it lets in also finish sooner than a crowd of them would.
type routeLimits struct {
	turns, bodies *concurrency.Limiter
	// changes is nil unless the route lets shoppers change something.
	changes *quota.Local
}

func (s *Server) newLimits(route Route) routeLimits {
	limits := routeLimits{
		turns:  concurrency.NewLimiter(concurrency.Limits{Capacity: route.AtOnce, MaxWait: 5 * time.Second, MaxQueueDelay: time.Second}),
		bodies: concurrency.NewLimiter(concurrency.Limits{Capacity: bodyRoomBytes, MaxWait: time.Second, MaxQueueDelay: time.Second}),
	}
	if route.Access == LoggedIn && route.Method != http.MethodGet {
		limits.changes = &quota.Local{Uses: s.ChangesPerUser, Period: changesPeriod}
	}
	return limits
}

// bodyShare is how much of the room for bodies a request needs. A length of -1 is not known.
func bodyShare(route Route, length int64) int64 {
	switch {
	case length < 0:
		return route.MaxBodyBytes
	case length <= smallBodyBytes:
		return 0
	}
	return min(length, route.MaxBodyBytes)
}

// enter comes after a JSON body is read, so a slow client holds no turn. leave must follow.
func (l routeLimits) enter(ctx context.Context, userID ident.User) error {
	if l.changes != nil {
		if refusal := l.changes.Spend(uint64(userID), time.Now()); refusal != nil {
			return refusal
		}
	}
	return l.turns.Acquire(ctx, 1)
}

func (l routeLimits) leave() { l.turns.Release(1) }
