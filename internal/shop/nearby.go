package shop

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	nearbyMetres = 5000
	earthRadius  = 6372797.560856 // in metres, as Redis has it
	degree       = math.Pi / 180
	// geoBlur is above the metres by which Redis's rounded positions can misorder two shops.
	geoBlur = 3
	// maxGeoDepth keeps large searches off Redis, where they would hold up everything else.
	maxGeoDepth = 1000
)

// place is a longitude and a latitude.
type place struct {
	X float64 `db:"x"`
	Y float64 `db:"y"`
}

// metresTo is the distance along a great circle.
func (p place) metresTo(q place) float64 {
	across, along := math.Sin((q.X-p.X)*degree/2), math.Sin((q.Y-p.Y)*degree/2)
	haversine := along*along + math.Cos(p.Y*degree)*math.Cos(q.Y*degree)*across*across
	return 2 * earthRadius * math.Asin(math.Sqrt(min(haversine, 1)))
}

// near returns a test for being within nearbyMetres of p. It spares most far shops the trigonometry.
func (p place) near() func(*listing) bool {
	const latitudes = nearbyMetres / earthRadius / degree
	longitudes := latitudes / math.Cos(min(math.Abs(p.Y)+latitudes, 90)*degree) * math.Pi / 2
	return func(shop *listing) bool {
		across := math.Abs(shop.X - p.X)
		return math.Abs(shop.Y-p.Y) <= latitudes && min(across, 360-across) <= longitudes && p.metresTo(shop.place) <= nearbyMetres
	}
}

// neighbour is a shop and how far it is.
type neighbour struct {
	id     int64
	metres float64
}

// nearest returns a page of a type's shops around centre, nearest first.
func (s *Shops) nearest(ctx context.Context, typeID int64, centre place, offset, count int) (ids []int64) {
	found, ok := s.nearestByGeo(ctx, typeID, centre, offset+count)
	if !ok {
		found = s.directory.measure(centre, s.directory.around(typeID, centre, byID, 0, math.MaxInt))
	}
	for _, shop := range found[min(offset, len(found)):min(offset+count, len(found))] {
		if shop.metres <= nearbyMetres {
			ids = append(ids, shop.id)
		}
	}
	return ids
}

// nearestByGeo returns a list that begins with the nearest depth shops, if Redis can tell which they are.
// Redis orders neighbours arbitrarily, so it is asked for some more and they are sorted again.
func (s *Shops) nearestByGeo(ctx context.Context, typeID int64, centre place, depth int) ([]neighbour, bool) {
	if depth > maxGeoDepth {
		return nil, false
	}
	asked := depth + depth/4 + 10
	ids, ok := s.geo.search(ctx, typeID, centre, asked)
	found := s.directory.measure(centre, ids)
	if len(ids) < asked {
		return found, ok
	}
	return found, len(found) == asked && found[asked-1].metres-found[depth-1].metres > geoBlur
}

// around returns a page of a type's shops near centre, in an order that the directory keeps.
func (d *directory) around(typeID int64, centre place, by order, offset, count int) []int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.pick(d.byType[typeID].sorted[by], offset, count, centre.near())
}

// measure sorts shops by their distance from centre.
func (d *directory) measure(centre place, ids []int64) []neighbour {
	found := make([]neighbour, 0, len(ids))
	d.mu.RLock()
	for _, at := range d.slotsOf(ids) {
		found = append(found, neighbour{d.listings[at].ID, centre.metresTo(d.listings[at].place)})
	}
	d.mu.RUnlock()
	slices.SortFunc(found, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.metres, b.metres), cmp.Compare(a.id, b.id)) })
	return found
}
