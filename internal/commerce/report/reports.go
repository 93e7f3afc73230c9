// Package report lets staff look through what was sold: order search, a buyer's timeline, daily figures, the export,
// a shop's statement, where a sale's units are, and the list of their vouchers.
//
// A report joins whatever tables it needs. This is the one feature that reads other packages' tables, and it never
// writes to any.
package report

import (
	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order/lookup"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
)

// Reports answers staff within their own shops.
type Reports struct {
	db       *sqlx.DB
	redis    inventory.RedisStore
	orders   *lookup.Finder
	listings *catalogue.Listings

	days       localcache.Cache[daySpan, dayTally]
	breakdowns localcache.Cache[ident.Voucher, cachedBreakdown]
	downloads  *concurrency.Limiter
	// limits is defaultReadLimits, except in tests.
	limits readLimits
}

// New makes the Reports. Close must follow.
func New(db *sqlx.DB, redis inventory.RedisStore, orders *lookup.Finder, listings *catalogue.Listings) *Reports {
	return &Reports{
		db:         db,
		redis:      redis,
		orders:     orders,
		listings:   listings,
		days:       newDayCache(),
		breakdowns: newBreakdownCache(),
		downloads:  concurrency.NewLimiter(concurrency.Limits{Capacity: maxDownloads}),
		limits:     defaultReadLimits,
	}
}

// Close stops the caches' clean-up.
func (r *Reports) Close() {
	r.days.StopAllGoroutines()
	r.breakdowns.StopAllGoroutines()
}
