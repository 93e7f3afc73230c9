package recovery

import (
	"slices"
	"sync"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

// unstoredOrders is the second copy of every order that this API has told a buyer about, on one stream.
// An order stays here until it has been seen in MySQL.
type unstoredOrders struct {
	mu sync.Mutex
	// groups are in order of position.
	groups []orderGroup
	total  int64
	// repeated holds the orders that were added because of an already_bought answer. A buyer can collect any number of
	// those, and the order must be kept only once.
	repeated map[ident.Order]bool
}

// orderGroup is some orders whose entries lie at or before one position of the stream.
type orderGroup struct {
	position int64
	orders   []inventory.Reservation
	// timesLost counts how often these orders have left an intact stream without reaching MySQL.
	timesLost int
}

// add keeps the orders that one batch of purchases has named. It may append to won.
func (u *unstoredOrders) add(position int64, won, repeated []inventory.Reservation) {
	u.mu.Lock()
	defer u.mu.Unlock()
	orders := won
	for _, order := range repeated {
		if u.repeated == nil {
			u.repeated = map[ident.Order]bool{}
		}
		if !u.repeated[order.OrderID] {
			u.repeated[order.OrderID] = true
			orders = append(orders, order)
		}
	}
	u.appendLocked(orderGroup{position: position, orders: orders})
}

func (u *unstoredOrders) appendLocked(group orderGroup) {
	if len(group.orders) > 0 {
		u.groups = append(u.groups, group)
		u.total += int64(len(group.orders))
	}
}

func (u *unstoredOrders) count() int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.total
}

// oldest returns a copy of the oldest groups merged into one, and how many groups that is.
// It stops at the first group past maxPosition, or once it has at least enoughOrders.
func (u *unstoredOrders) oldest(maxPosition int64, enoughOrders int) (merged orderGroup, groupCount int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, group := range u.groups {
		if group.position > maxPosition || len(merged.orders) >= enoughOrders {
			break
		}
		merged.orders = append(merged.orders, group.orders...)
		merged.timesLost = max(merged.timesLost, group.timesLost)
		groupCount++
	}
	return merged, groupCount
}

// replaceOldest forgets the oldest groups, and keeps those of their orders that are still unstored as the newest.
func (u *unstoredOrders) replaceOldest(groupCount int, stillUnstored orderGroup) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, group := range u.groups[:groupCount] {
		u.total -= int64(len(group.orders))
		if len(u.repeated) > 0 {
			for _, order := range group.orders {
				delete(u.repeated, order.OrderID)
			}
		}
	}
	u.groups = slices.Delete(u.groups, 0, groupCount)
	u.appendLocked(stillUnstored)
}

// resetPositions sets every position to 0, because positions of one epoch mean nothing in the next.
func (u *unstoredOrders) resetPositions() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i := range u.groups {
		u.groups[i].position = 0
	}
}
