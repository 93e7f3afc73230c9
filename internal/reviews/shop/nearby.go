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
	// Redis rounds positions, so it may put two shops in the wrong order if their distances differ by less than
	// geoErrorMetres.
	geoErrorMetres = 3
	// maxGeoDepth is the most shops that Redis is asked to rank. A larger search would hold up its other clients.
	maxGeoDepth = 200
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

// circle is the area within nearbyMetres of a place. A box around it reaches width degrees east and west of the
// centre, and height degrees north and south.
type circle struct {
	centre        place
	width, height float64
}

func circleAt(centre place) circle {
	const height = nearbyMetres / earthRadius / degree
	return circle{centre, height / math.Cos(min(math.Abs(centre.Y)+height, 90)*degree) * math.Pi / 2, height}
}

// boxContains reports whether p is in the box around the circle. It rules out most distant shops without trigonometry.
func (c *circle) boxContains(p place) bool {
	across := math.Abs(p.X - c.centre.X)
	return math.Abs(p.Y-c.centre.Y) <= c.height && (across <= c.width || 360-across <= c.width)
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
		found, offset = ringsOfPage(s.directory.neighbours(typeID, centre), offset, count)
	}
	for _, shop := range pageOf(found, offset, count) {
		if shop.metres <= nearbyMetres {
			ids = append(ids, shop.id)
		}
	}
	return ids
}

// nearestByGeo returns a list that begins with the nearest depth shops, or false if Redis cannot tell which they are.
// Redis's order is not exact, so it is asked for some more shops, which are then sorted by their exact distance.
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
	return found, len(found) == asked && found[asked-1].metres-found[depth-1].metres > geoErrorMetres
}

// around returns a page of a type's shops within nearbyMetres of centre, sorted by something other than distance.
func (d *directory) around(typeID int64, centre place, by order, offset, count int) []int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	area := circleAt(centre)
	return d.page(d.byType[typeID].sorted[by], offset, count, func(shop *listing) bool {
		return area.boxContains(shop.place) && centre.metresTo(shop.place) <= nearbyMetres
	})
}

// neighbours returns all of a type's shops near centre, unsorted.
func (d *directory) neighbours(typeID int64, centre place) (found []neighbour) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	area := circleAt(centre)
	for _, at := range d.byType[typeID].sorted[byID] {
		if shop := &d.listings[at]; area.boxContains(shop.place) {
			if metres := centre.metresTo(shop.place); metres <= nearbyMetres {
				found = append(found, neighbour{shop.ID, metres})
			}
		}
	}
	return found
}

// ringsOfPage saves sorting all neighbours for one page. It divides them into rings by distance, and sorts only the
// rings that the page touches. It returns those neighbours, and the index among them at which the page starts.
func ringsOfPage(all []neighbour, offset, count int) (sorted []neighbour, start int) {
	const ringMetres = 10
	// inside[r] counts the neighbours in the rings before r.
	var inside [nearbyMetres/ringMetres + 2]int
	for _, n := range all {
		inside[int(n.metres/ringMetres)+1]++
	}
	for ring := 1; ring < len(inside); ring++ {
		inside[ring] += inside[ring-1]
	}
	start = offset
	for _, n := range all {
		if ring := int(n.metres / ringMetres); inside[ring+1] <= offset {
			start--
		} else if inside[ring] < offset+count {
			sorted = append(sorted, n)
		}
	}
	slices.SortFunc(sorted, compareNeighbours)
	return sorted, start
}

func compareNeighbours(a, b neighbour) int {
	return cmp.Or(cmp.Compare(a.metres, b.metres), cmp.Compare(a.id, b.id))
}

// measure sorts shops by their distance from centre.
func (d *directory) measure(centre place, ids []int64) []neighbour {
	found := make([]neighbour, 0, len(ids))
	d.mu.RLock()
	for _, at := range d.slotsOf(ids) {
		found = append(found, neighbour{d.listings[at].ID, centre.metresTo(d.listings[at].place)})
	}
	d.mu.RUnlock()
	slices.SortFunc(found, compareNeighbours)
	return found
}

func pageOf[T any](list []T, offset, count int) []T {
	return list[min(offset, len(list)):min(offset+count, len(list))]
}
