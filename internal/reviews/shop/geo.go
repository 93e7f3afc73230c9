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
	// GEO ends at 85.05 degrees of latitude and has a seam at the date line. Searches near either
	// go to the directory, and the sets hold every shop that the other searches can reach.
	searchableX, searchableY = 179, 80
	mappedX, mappedY         = 179.5, 81
)

var (
	geoSearchScript  = lua.Script("shop_geo_search")
	geoChangeScript  = lua.Script("shop_geo_change")
	geoPublishScript = lua.Script("shop_geo_publish")
)

// geoKeys are a type's GEO set and its digest. The braces put both in one Cluster slot.
// The name is not the course's shop:geo:{type}, which an upgrade leaves alone.
func geoKeys(typeID int64) []string {
	set := fmt.Sprint("shop:nearby:", typeID)
	return []string{set, "{" + set + "}:digest"}
}

func (l *listing) isMapped() bool {
	return l.ID != 0 && math.Abs(l.X) <= mappedX && math.Abs(l.Y) <= mappedY
}

// geoDigest sums up what a GEO set should hold. A set is used only while the digest stored with it
// equals the directory's, so one that was wiped, rolled back or missed a change gives no wrong answer.
type geoDigest struct{ count, hash int64 }

func (g *geoDigest) add(shop *listing, sign int64) {
	if shop.isMapped() {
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

// search returns the nearest shops, at most count, within a little more than nearbyMetres.
func (g *geoIndex) search(ctx context.Context, typeID int64, centre place, count int) (ids []int64, ok bool) {
	digest := g.directory.geoDigest(typeID)
	if digest.count == 0 || math.Abs(centre.X) > searchableX || math.Abs(centre.Y) > searchableY {
		return nil, false
	}
	err := g.hub.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
		ids, err = geoSearchScript.Run(ctx, client, geoKeys(typeID),
			digest.hash, digest.count, centre.X, centre.Y, nearbyMetres+geoBlur, count).Int64Slice()
		if ok = err == nil; errors.Is(err, redis.Nil) {
			g.askRebuild(typeID)
			return nil
		}
		return err
	})
	return ids, ok && err == nil
}

func (g *geoIndex) askRebuild(typeID int64) {
	select {
	case g.outdated <- typeID:
	default: // a later search asks again
	}
}

// apply moves the sets along with the directory. Every instance tries, and the first succeeds.
// A set that misses a change is rebuilt when it is next searched.
func (g *geoIndex) apply(ctx context.Context, changes []change) {
	if len(changes) > geoChunk {
		return
	}
	type edit struct {
		gained geoDigest
		args   []any
	}
	edits := map[int64]edit{}
	note := func(shop *listing, sign int64) {
		if e := edits[shop.TypeID]; shop.isMapped() {
			e.gained.add(shop, sign)
			edits[shop.TypeID] = edit{e.gained, append(e.args, sign, shop.ID, shop.X, shop.Y)}
		}
	}
	for _, c := range changes {
		if c.before.TypeID != c.after.TypeID || c.before.place != c.after.place {
			note(&c.before, -1)
			note(&c.after, +1)
		}
	}
	for typeID, e := range edits {
		hash := g.directory.geoDigest(typeID).hash
		args := append([]any{hash - e.gained.hash, hash, geoLifetime.Milliseconds()}, e.args...)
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
				// It may be this directory that is behind.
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
	shelf := d.byType[typeID]
	for _, at := range shelf.sorted[byID] {
		if shop := &d.listings[at]; shop.isMapped() {
			locations = append(locations, &redis.GeoLocation{Name: fmt.Sprint(shop.ID), Longitude: shop.X, Latitude: shop.Y})
		}
	}
	return locations, shelf.geo
}
