package sale

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
)

const (
	// liveLifetime bounds how late a purchase shows.
	liveLifetime = 100 * time.Millisecond
	// A reading that is used at this age is replaced in the background, so that a crowd never waits for Redis.
	// That also bounds what any number of watchers cost Redis.
	liveRefreshAge  = 80 * time.Millisecond
	liveReadTimeout = 300 * time.Millisecond
	liveCacheSize   = 100_000
)

// Live is a sale as a shopper sees it now.
type Live struct {
	Stock            int64        `json:"stock" doc:"Units left on open sale."`
	Total            int64        `json:"total" doc:"Units put on sale."`
	Waiting          int64        `json:"waiting" doc:"People on the waiting list."`
	Paused           bool         `json:"paused"`
	Withdrawn        bool         `json:"withdrawn,omitempty"`
	BeginTime        apitime.Time `json:"beginTime"`
	EndTime          apitime.Time `json:"endTime"`
	PayWithinSeconds int64        `json:"payWithinSeconds,omitempty"`
	OfferSeconds     int64        `json:"offerSeconds"`
	LimitPerUser     int64        `json:"limitPerUser" doc:"The most units that one buyer may hold."`
	Revision         int64        `json:"revision" doc:"Rises with each edit. Read the voucher again when it does."`
	Draw             bool         `json:"draw,omitzero" doc:"The sale is decided by a draw, whose entries close at beginTime."`
	Drawn            bool         `json:"drawn,omitzero" doc:"That draw has been made."`

	Eligibility inventory.Eligibility `json:"eligibility,omitzero" doc:"The rules on who may take part."`
}

// reading is a sale's Live at one moment. It never changes.
type reading struct {
	Live
	encoded  []byte
	takenAt  time.Time
	audience *audience
	// isDraft is set on a reading that was taken for staff, and that shoppers must not get.
	isDraft bool
}

// LiveCache answers the crowd that watches sales. Where Redis cannot tell a sale's stock, it gives MySQL's.
type LiveCache struct {
	directory *Directory
	redis     inventory.RedisStore
	cache     localcache.Cache[ident.Voucher, *reading]
	// audiences has an *audience for each sale that has been read.
	audiences sync.Map
	// invalidations counts the calls of Invalidate, for any sale.
	invalidations atomic.Uint64
}

// NewLiveCache makes the cache. Close must follow.
func NewLiveCache(directory *Directory, redis inventory.RedisStore) *LiveCache {
	cache := localcache.New(otter.Options[ident.Voucher, *reading]{
		MaximumSize:       liveCacheSize,
		ExpiryCalculator:  otter.ExpiryWriting[ident.Voucher, *reading](liveLifetime),
		RefreshCalculator: otter.RefreshWriting[ident.Voucher, *reading](liveRefreshAge),
	})
	return &LiveCache{directory: directory, redis: redis, cache: cache}
}

// Close stops the cache's clean-up.
func (c *LiveCache) Close() { c.cache.StopAllGoroutines() }

// Invalidate makes a change that this API has made to a sale show at once.
func (c *LiveCache) Invalidate(id ident.Voucher) {
	// In the other order, a Snapshot could pair the new count with the old reading.
	c.cache.Invalidate(id)
	c.invalidations.Add(1)
}

// InvalidateUnlessCrowded is for what buyers change, which can be hundreds of times a second. A crowd of watchers
// would then wait for Redis all the time, so it sees such a change within liveLifetime, as on any other API.
func (c *LiveCache) InvalidateUnlessCrowded(id ident.Voucher) {
	if !c.audienceOf(id).isCrowdAtChange() {
		c.Invalidate(id)
	}
}

// Get returns one sale. The id may be made up: an unknown one or a draft fails as in Directory.Locate.
func (c *LiveCache) Get(ctx context.Context, id ident.Voucher) (Live, error) {
	found, err := c.readingOf(ctx, id)
	if err != nil {
		return Live{}, err
	}
	return found.Live, nil
}

// JSON is Get, encoded. The result is shared, and must not be changed.
func (c *LiveCache) JSON(ctx context.Context, id ident.Voucher) ([]byte, error) {
	found, err := c.readingOf(ctx, id)
	if err != nil {
		return nil, err
	}
	return found.encoded, nil
}

// GetMany returns those of the vouchers that are flash sales. Each id that is not one costs a query.
func (c *LiveCache) GetMany(ctx context.Context, ids []ident.Voucher) (map[ident.Voucher]Live, error) {
	readings, err := c.readingsOf(ctx, ids)
	all := make(map[ident.Voucher]Live, len(readings))
	for id, found := range readings {
		all[id] = found.Live
	}
	return all, err
}

func (c *LiveCache) readingOf(ctx context.Context, id ident.Voucher) (*reading, error) {
	found, cached := c.cache.GetIfPresent(id)
	if cached && !found.isDraft && time.Since(found.takenAt) < liveRefreshAge {
		found.audience.countView()
		return found, nil
	}
	if _, err := c.directory.Locate(id); err != nil {
		return nil, err
	}
	if cached && found.isDraft {
		c.Invalidate(id) // It has been published since.
	}
	readings, err := c.readingsOf(ctx, []ident.Voucher{id})
	if err == nil && readings[id] == nil {
		err = inventory.ErrNoSuchSale
	}
	return readings[id], err
}

func (c *LiveCache) readingsOf(ctx context.Context, ids []ident.Voucher) (map[ident.Voucher]*reading, error) {
	readings, err := c.cache.BulkGet(ctx, ids, otter.BulkLoaderFunc[ident.Voucher, *reading](c.takeReadings))
	for _, found := range readings {
		found.audience.countView()
	}
	return readings, err
}

func (c *LiveCache) takeReadings(ctx context.Context, ids []ident.Voucher) (map[ident.Voucher]*reading, error) {
	all, err := c.read(ctx, ids)
	if err != nil {
		return nil, err
	}
	readings, now := make(map[ident.Voucher]*reading, len(all)), time.Now()
	for id, live := range all {
		encoded, err := json.Marshal(live)
		if err != nil {
			return nil, err
		}
		known, _ := c.directory.Known(id)
		readings[id] = &reading{Live: live, encoded: encoded, takenAt: now, audience: c.audienceOf(id), isDraft: known.Draft}
		readings[id].audience.countAfresh()
	}
	return readings, nil
}

func (c *LiveCache) audienceOf(id ident.Voucher) *audience {
	found, exists := c.audiences.Load(id)
	if !exists {
		found, _ = c.audiences.LoadOrStore(id, &audience{})
	}
	return found.(*audience)
}

func (c *LiveCache) read(ctx context.Context, ids []ident.Voucher) (map[ident.Voucher]Live, error) {
	// Other callers wait for the same reading, so it must not end when the first of them gives up.
	ctx = context.WithoutCancel(ctx)
	all := map[ident.Voucher]Live{}
	var unfinished []inventory.SaleRef
	for _, id := range ids {
		sale, err := c.directory.Get(ctx, id)
		if errors.Is(err, inventory.ErrNoSuchSale) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all[id] = liveFromMySQL(sale)
		if sale.Phase != inventory.Finished {
			unfinished = append(unfinished, c.directory.currentRef(sale))
		}
	}

	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	statuses, _ := c.redis.ReadStatuses(ctx, unfinished) // The sales that could not be read keep MySQL's figures.
	for id, status := range statuses {
		if status.Loaded {
			live := all[id]
			live.Stock, live.Total, live.Waiting = status.Stock, status.Total, status.Waiting
			live.Drawn = live.Draw && status.Behind != inventory.Undrawn
			if status.Behind > 0 {
				live.Stock, live.Waiting = 0, status.Waiting+status.Behind
			}
			all[id] = live
		} else {
			c.directory.MarkInUse(id)
		}
	}
	return all, nil
}

func liveFromMySQL(sale Sale) Live {
	return Live{
		Stock:            max(0, sale.Stock),
		Total:            sale.Total,
		Paused:           sale.Paused,
		Withdrawn:        sale.Withdrawn && !sale.Draft,
		BeginTime:        apitime.Of(sale.Begin),
		EndTime:          apitime.Of(sale.End),
		PayWithinSeconds: sale.PayWithinSeconds,
		OfferSeconds:     sale.OfferSeconds,
		LimitPerUser:     sale.LimitPerUser,
		Revision:         sale.Version,
		Draw:             sale.HasDraw(),
		Drawn:            sale.Draw == inventory.Drawn,
		Eligibility:      sale.Eligibility,
	}
}
