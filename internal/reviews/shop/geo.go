package shop

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"snapup/internal/platform/cache"
	"snapup/internal/platform/lock"
	"snapup/internal/platform/loop"
	"snapup/lua"
)

const (
	geoLifetime    = 24 * time.Hour
	draftLifetime  = time.Minute
	geoChunk       = 1000 // shops in one command
	rebuildPause   = 50 * time.Millisecond
	rebuildTimeout = 30 * time.Second
	// Redis's GEO commands end at 85.05 degrees of latitude and do not search across the date line. A search close to
	// either is answered from the directory. The sets reach a little further than the other searches may start, so
	// that they hold every shop within range of one.
	maxSearchedX, maxSearchedY = 179, 80
	maxStoredX, maxStoredY     = 179.5, 81
)

var (
	geoSearchScript  = lua.Script("shop_geo_search")
	geoChangeScript  = lua.Script("shop_geo_change")
	geoPublishScript = lua.Script("shop_geo_publish")
)

// geoKeys returns the keys of a type's GEO set and of its digest. The braces put both in one Cluster slot. The name
// differs from the course's shop:geo:{type}, so that an upgrade leaves that key alone.
func geoKeys(typeID int64) []string {
	set := fmt.Sprint("shop:nearby:", typeID)
	return []string{set, "{" + set + "}:digest"}
}

func (l *listing) inGeoSet() bool {
	return l.ID != 0 && math.Abs(l.X) <= maxStoredX && math.Abs(l.Y) <= maxStoredY
}

// geoDigest is the count and a hash of the shops that a GEO set should hold. A set is used only while the digest
// stored with it equals the directory's. So a set that was wiped, was rolled back or missed a change is never used.
type geoDigest struct{ count, hash int64 }

func (g *geoDigest) add(shop *listing, sign int64) {
	if shop.inGeoSet() {
		g.count += sign
		g.hash += sign * int64(xxhash.Sum64String(fmt.Sprint(shop.ID, shop.X, shop.Y)))
	}
}

// geoIndex keeps a Redis GEO set for each type of shop that is being searched.
type geoIndex struct {
	hub       *cache.Hub
	directory *directory
	log       zerolog.Logger
	outdated  chan int64
}

func newGeoIndex(hub *cache.Hub, directory *directory, log zerolog.Logger) *geoIndex {
	return &geoIndex{hub: hub, directory: directory, log: log, outdated: make(chan int64, 16)}
}

// search returns at most count of the nearest shops, within a little more than nearbyMetres. ok is false if Redis
// cannot answer, and the caller must search the directory.
func (g *geoIndex) search(ctx context.Context, typeID int64, centre place, count int) (ids []int64, ok bool) {
	digest := g.directory.geoDigest(typeID)
	if digest.count == 0 || math.Abs(centre.X) > maxSearchedX || math.Abs(centre.Y) > maxSearchedY {
		return nil, false
	}
	err := g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		ids, err = geoSearchScript.Run(ctx, client, geoKeys(typeID),
			digest.hash, digest.count, centre.X, centre.Y, nearbyMetres+geoErrorMetres, count).Int64Slice()
		ok = err == nil
		if errors.Is(err, redis.Nil) {
			g.requestRebuild(typeID)
			return nil
		}
		return err
	})
	return ids, ok && err == nil
}

func (g *geoIndex) requestRebuild(typeID int64) {
	select {
	case g.outdated <- typeID:
	default: // the queue is full, and a later search will ask again
	}
}

// apply makes the directory's changes in the GEO sets too. Every instance tries to, and only the first succeeds. A set
// that misses a change, or is given too many at once, is rebuilt when it is next searched.
func (g *geoIndex) apply(ctx context.Context, changes []change) {
	if len(changes) > geoChunk {
		return
	}
	type edit struct {
		delta geoDigest
		args  []any
	}
	edits := map[int64]edit{}
	addEdit := func(shop *listing, sign int64) {
		if shop.inGeoSet() {
			e := edits[shop.TypeID]
			e.delta.add(shop, sign)
			edits[shop.TypeID] = edit{e.delta, append(e.args, sign, shop.ID, shop.X, shop.Y)}
		}
	}
	for _, c := range changes {
		if c.before.TypeID != c.after.TypeID || c.before.place != c.after.place {
			addEdit(&c.before, -1)
			addEdit(&c.after, +1)
		}
	}
	for typeID, e := range edits {
		hash := g.directory.geoDigest(typeID).hash
		args := append([]any{hash - e.delta.hash, hash, geoLifetime.Milliseconds()}, e.args...)
		_ = g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
			return geoChangeScript.Run(ctx, client, geoKeys(typeID), args...).Err()
		})
	}
}

// run rebuilds outdated sets until ctx ends.
func (g *geoIndex) run(ctx context.Context, catchUp func(context.Context) error) {
	for loop.Sleep(ctx, rebuildPause) {
		select {
		case <-ctx.Done():
		case typeID := <-g.outdated:
			limited, cancel := context.WithTimeout(ctx, rebuildTimeout)
			err := g.hub.Locks().Do(limited, geoKeys(typeID)[0], 0, func(ctx context.Context) error {
				// The digests may differ only because this instance is behind MySQL, so it catches up first.
				if err := catchUp(ctx); err != nil {
					return err
				}
				return g.rebuild(ctx, typeID)
			})
			cancel()
			if err != nil && ctx.Err() == nil && !errors.Is(err, lock.ErrHeld) {
				g.log.Warn().Err(err).Int64("typeId", typeID).Msg("cannot rebuild a GEO set; searching memory instead")
				loop.Sleep(ctx, time.Second)
			}
		}
	}
}

// rebuild fills a draft in small steps and then swaps it in, so that no search sees half a set.
func (g *geoIndex) rebuild(ctx context.Context, typeID int64) error {
	if _, current := g.search(ctx, typeID, place{}, 1); current {
		return nil
	}
	keys := geoKeys(typeID)
	draft := "{" + keys[0] + "}:draft:" + rand.Text()
	locations, digest := g.directory.locations(typeID)
	for chunk := range slices.Chunk(locations, geoChunk) {
		err := g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
			pipe := client.TxPipeline()
			pipe.GeoAdd(ctx, draft, chunk...)
			pipe.Expire(ctx, draft, draftLifetime)
			_, err := pipe.Exec(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		return geoPublishScript.Run(ctx, client, append(keys, draft), digest.hash, geoLifetime.Milliseconds()).Err()
	})
}

func (d *directory) geoDigest(typeID int64) geoDigest {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.byType[typeID].geo
}

func (d *directory) locations(typeID int64) (locations []*redis.GeoLocation, _ geoDigest) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	index := d.byType[typeID]
	for _, at := range index.sorted[byID] {
		if shop := &d.listings[at]; shop.inGeoSet() {
			locations = append(locations, &redis.GeoLocation{
				Name: fmt.Sprint(shop.ID), Longitude: shop.X, Latitude: shop.Y,
			})
		}
	}
	return locations, index.geo
}
