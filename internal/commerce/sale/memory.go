package sale

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/orderid"
)

// minMemory keeps a small backlog limit from making memory the tighter bound.
const minMemory = 100_000

// memory is the second copy of each order this instance has named to a buyer, kept until MySQL is seen to have it.
type memory struct {
	mu sync.Mutex
	// parcels are in order of position.
	parcels []parcel
	orders  int64
	// repeats are the ids remembered from already_bought answers, which a buyer may collect many times.
	repeats map[int64]bool
}

// parcel is orders that lie at or before a position of the stream.
type parcel struct {
	position int64
	tickets  []ticket
	// losses counts how often these left an intact stream without reaching MySQL.
	losses int
}

func (m *memory) remember(position int64, won, repeated []ticket) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range repeated {
		if m.repeats == nil {
			m.repeats = map[int64]bool{}
		}
		if !m.repeats[t.id] {
			m.repeats[t.id], won = true, append(won, t)
		}
	}
	m.add(parcel{position: position, tickets: won})
}

func (m *memory) add(p parcel) {
	if len(p.tickets) > 0 {
		m.parcels, m.orders = append(m.parcels, p), m.orders+int64(len(p.tickets))
	}
}

func (m *memory) size() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.orders
}

// oldest merges the first parcels, up to a position and about a number of orders, and says how many it took.
func (m *memory) oldest(position int64, orders int) (merged parcel, count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.parcels {
		if p.position > position || len(merged.tickets) >= orders {
			break
		}
		merged.tickets, merged.losses = append(merged.tickets, p.tickets...), max(merged.losses, p.losses)
		count++
	}
	return merged, count
}

// replaceOldest forgets the first count parcels, and keeps what is left of them as the newest.
func (m *memory) replaceOldest(count int, left parcel) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.parcels[:count] {
		m.orders -= int64(len(p.tickets))
		for i := 0; i < len(p.tickets) && len(m.repeats) > 0; i++ {
			delete(m.repeats, p.tickets[i].id)
		}
	}
	m.parcels = slices.Delete(m.parcels, 0, count)
	m.add(left)
}

// misplace notes that no order has a known position any more.
func (m *memory) misplace() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.parcels {
		m.parcels[i].position = 0
	}
}

// notInMySQL returns the tickets that have no row. It sorts its argument.
// Ids come in blocks that belong to one instance, so a few short ranges cover them.
func notInMySQL(ctx context.Context, db sqlx.QueryerContext, tickets []ticket) ([]ticket, error) {
	slices.SortFunc(tickets, byOrderID)
	var missing []ticket
	for chunk := range slices.Chunk(tickets, 10*chunkSize) {
		var bounds []any
		var spanned int64
		for block := range runs(chunk, func(t ticket) int64 { return t.id >> orderid.BlockBits }) {
			first, last := block[0].id, block[len(block)-1].id
			bounds, spanned = append(bounds, first, last), spanned+last-first+1
		}
		from := ` FROM tb_voucher_order WHERE FALSE` + strings.Repeat(` OR id BETWEEN ? AND ?`, len(bounds)/2)
		// While everyone wins the ids have no gaps, and a count says as much as the rows.
		if spanned == int64(len(chunk)) {
			var count int64
			if err := sqlx.GetContext(ctx, db, &count, `SELECT COUNT(*)`+from, bounds...); err != nil {
				return nil, err
			}
			if count == spanned {
				continue
			}
		}
		var stored []int64
		if err := sqlx.SelectContext(ctx, db, &stored, `SELECT id`+from+` ORDER BY id`, bounds...); err != nil {
			return nil, err
		}
		for _, t := range chunk {
			if _, found := slices.BinarySearch(stored, t.id); !found {
				missing = append(missing, t)
			}
		}
	}
	return missing, nil
}
