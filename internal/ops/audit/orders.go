package audit

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/recovery"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// compareOrders names the orders on which Redis and MySQL disagree.
//
// Two stores cannot be read at one moment, so during a sale many orders are in only one of the readings. Each of those
// is looked for again, in the order in which orders travel, and is named only if that does not explain it.
func (a Auditor) compareOrders(ctx context.Context, inMySQL recovery.Snapshot, report *SaleReport) error {
	inRedis, err := a.redisStore().Holders(ctx, inMySQL.SaleRef)
	if err != nil {
		return err
	}
	onlyInRedis, onlyInMySQL := differences(inRedis, inMySQL)

	// Redis lets go of an order only after MySQL has ended it, so an order that is still live must be in Redis.
	rows, err := order.StoredReservations(ctx, a.DB, inventory.OrderIDs(onlyInMySQL))
	if err != nil {
		return err
	}
	stillLive := slices.DeleteFunc(onlyInMySQL, func(r inventory.Reservation) bool { return !rows[r.OrderID].Live })
	report.addProblemWithOrders("unknown_to_redis",
		"live in MySQL, but Redis would sell these units to their buyers again", stillLive)

	return a.explainOrdersOnlyInRedis(ctx, inMySQL.SaleRef, onlyInRedis, report)
}

// differences returns the orders that only one of the two readings has. Those of Redis are sorted by id.
func differences(
	inRedis []inventory.Reservation, inMySQL recovery.Snapshot,
) (onlyInRedis, onlyInMySQL []inventory.Reservation) {
	matched := make([]bool, len(inMySQL.Holders))
	for _, holder := range inRedis {
		if at, found := inventory.FindReservation(inMySQL.Holders, holder); found {
			matched[at] = true
		} else {
			onlyInRedis = append(onlyInRedis, holder)
		}
	}
	for at, holder := range inMySQL.Holders {
		if !matched[at] {
			onlyInMySQL = append(onlyInMySQL, holder)
		}
	}
	slices.SortFunc(onlyInRedis, inventory.CompareByOrder)
	return slices.Compact(onlyInRedis), onlyInMySQL // Reading Redis's list may return a buyer twice.
}

// explainOrdersOnlyInRedis counts each of these orders as queued or returning, or names it as a problem.
func (a Auditor) explainOrdersOnlyInRedis(
	ctx context.Context, ref inventory.SaleRef, sorted []inventory.Reservation, report *SaleReport,
) error {
	notQueued, err := a.notInStream(ctx, ref.Stream, sorted)
	if err != nil {
		return err
	}
	var rows map[ident.Order]order.StoredReservation
	var awaitsRelease map[ident.Order]bool
	err = mysqlx.InSnapshot(ctx, a.DB, func(tx *sqlx.Tx) (err error) {
		rows, err = order.StoredReservations(ctx, tx, inventory.OrderIDs(notQueued))
		if err != nil {
			return err
		}
		awaitsRelease, err = inventory.AwaitingRelease(ctx, tx, ref.ID, inventory.OrderIDs(notQueued))
		return err
	})
	if err != nil {
		return err
	}

	var lost, released []inventory.Reservation
	for _, reservation := range notQueued {
		row, stored := rows[reservation.OrderID]
		switch {
		case !stored:
			lost = append(lost, reservation)
		case row.Live:
			// It was stored after MySQL was first read, so in that reading it was still queued.
		case awaitsRelease[reservation.OrderID]:
			report.Returning++
		default:
			released = append(released, reservation)
		}
	}
	report.Queued = int64(len(sorted)-len(lost)) - report.Returning
	report.addProblemWithOrders("lost",
		"accepted by Redis, but in neither the stream nor MySQL; look in "+ingest.DeadStream, lost)

	stranded, err := a.redisStore().StillHeld(ctx, ref, released)
	report.addProblemWithOrders("not_released", "ended in MySQL, but Redis still holds their units", stranded)
	return err
}

// notInStream returns those of the orders, which are sorted by id, that have no entry in the stream.
func (a Auditor) notInStream(
	ctx context.Context, stream inventory.Stream, sorted []inventory.Reservation,
) (rest []inventory.Reservation, err error) {
	if len(sorted) == 0 {
		return nil, nil
	}
	queued := make([]bool, len(sorted))
	err = a.redisStore().VisitEntries(ctx, stream, func(entry inventory.Entry) {
		if at, found := slices.BinarySearchFunc(sorted, entry.Reservation, inventory.CompareByOrder); found {
			queued[at] = true
		}
	})
	for at, reservation := range sorted {
		if !queued[at] {
			rest = append(rest, reservation)
		}
	}
	return rest, err
}
