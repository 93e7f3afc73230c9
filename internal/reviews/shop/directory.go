package shop

import (
	"cmp"
	"slices"
	"sync"

	"snapup/internal/platform/apitime"
)

const checksumModulus = 1_000_003

// listing is as much of a shop as finding it takes.
type listing struct {
	ID        int64        `db:"id"`
	TypeID    int64        `db:"type_id"`
	Name      string       `db:"name"` // folded, once in the directory
	Score     int64        `db:"score"`
	Comments  int64        `db:"comments"`
	ChangedAt apitime.Time `db:"changed_at"`
	place
}

// checksum is this row's term of the sum that follower.verify asks of MySQL.
func (l *listing) checksum() int64 {
	return l.ID%checksumModulus + int64(l.ChangedAt.Nanosecond()/1000) + 1
}

// change is a listing before and after. One that did not exist has the ID 0.
type change struct{ before, after listing }

func (c *change) id() int64 { return cmp.Or(c.after.ID, c.before.ID) }

// order is a way to sort shops. Ties go by id, so that pages never overlap.
type order int

const (
	byID order = iota
	byScore
	byComments
	orderCount
)

func (o order) compare(a, b *listing) int {
	switch {
	case o == byScore && a.Score != b.Score:
		return cmp.Compare(b.Score, a.Score)
	case o == byComments && a.Comments != b.Comments:
		return cmp.Compare(b.Comments, a.Comments)
	}
	return cmp.Compare(a.ID, b.ID)
}

// slot is a listing's index in the directory. Lists of slots hold no pointers for the garbage collector to follow.
type slot = int32

// directory keeps every shop's listing in memory, in sorted lists, so that a page costs
// the same however many shops there are.
type directory struct {
	mu       sync.RWMutex
	listings []listing
	slots    map[int64]slot
	// byGram lists the shops whose names hold a gram, by id. The empty gram lists them all.
	byGram map[gram][]slot
	byType map[int64]shelf
	sum    int64
}

// shelf is the shops of one type.
type shelf struct {
	sorted [orderCount][]slot
	geo    geoDigest
}

func newDirectory() *directory {
	return &directory{slots: map[int64]slot{}, byGram: map[gram][]slot{}, byType: map[int64]shelf{}}
}

// update takes in rows and returns what they changed. If they are the whole table, it drops the shops they lack.
func (d *directory) update(rows []listing, whole bool) (changes []change) {
	for _, row := range rows {
		row.Name = fold(row.Name)
		if before := d.put(row.ID, row); before != row {
			changes = append(changes, change{before, row})
		}
	}
	if !whole {
		return changes
	}
	for _, id := range d.named("", 0, len(d.slots)) {
		if _, kept := slices.BinarySearchFunc(rows, id, func(row listing, id int64) int { return cmp.Compare(row.ID, id) }); !kept {
			changes = append(changes, change{before: d.put(id, listing{})})
		}
	}
	return changes
}

// put replaces a listing, or removes it if after is empty, and returns the one before.
func (d *directory) put(id int64, after listing) (before listing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at, known := d.slots[id]
	if !known {
		at, d.listings = slot(len(d.listings)), append(d.listings, listing{})
		d.slots[id] = at
	}
	if before = d.listings[at]; before == after {
		return before
	}
	if before.ID != 0 {
		d.file(at, -1)
	}
	if d.listings[at] = after; after.ID != 0 {
		d.file(at, +1)
	}
	return before
}

// file enters a listing in every list it belongs to (sign +1), or strikes it from them (-1).
func (d *directory) file(at slot, sign int64) {
	shop := &d.listings[at]
	edit := func(list []slot, by order) []slot {
		i, found := slices.BinarySearchFunc(list, shop, func(other slot, shop *listing) int { return by.compare(&d.listings[other], shop) })
		switch {
		case sign > 0 && !found:
			return slices.Insert(list, i, at)
		case sign < 0 && found:
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	for _, g := range gramsOf(shop.Name) {
		if d.byGram[g] = edit(d.byGram[g], byID); len(d.byGram[g]) == 0 {
			delete(d.byGram, g)
		}
	}
	shelf := d.byType[shop.TypeID]
	for by := range orderCount {
		shelf.sorted[by] = edit(shelf.sorted[by], by)
	}
	shelf.geo.add(shop, sign)
	d.byType[shop.TypeID] = shelf
	d.sum += sign * shop.checksum()
}

func (d *directory) checksum() int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.sum
}

// ofType returns a page of a type's shops.
func (d *directory) ofType(typeID int64, by order, offset, count int) []int64 {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.pick(d.byType[typeID].sorted[by], offset, count, nil)
}

// pick returns a page of the ids in list that keep accepts. Without keep, a deep page costs no more than the first.
func (d *directory) pick(list []slot, offset, count int, keep func(*listing) bool) (ids []int64) {
	if keep == nil || offset >= len(list) {
		list, offset = list[min(offset, len(list)):], 0
	}
	for i := 0; i < len(list) && len(ids) < count; i++ {
		switch shop := &d.listings[list[i]]; {
		case keep != nil && !keep(shop):
		case offset > 0:
			offset--
		default:
			ids = append(ids, shop.ID)
		}
	}
	return ids
}
