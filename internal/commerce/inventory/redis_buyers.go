package inventory

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// Holders returns the reservations in a sale's list of buyers. One may appear twice if the list changes meanwhile.
func (s RedisStore) Holders(ctx context.Context, sale SaleRef) (holders []Reservation, err error) {
	err = s.visitBuyers(ctx, sale, func(_ string, holder Reservation) { holders = append(holders, holder) })
	return holders, err
}

// HasHolders reports whether a sale's list of buyers has anyone in it.
func (s RedisStore) HasHolders(ctx context.Context, sale SaleRef) (bool, error) {
	count, err := s.client.HLen(ctx, sale.buyersKey()).Result()
	return count > 0, err
}

// visitBuyers gives each field of the hash with its reservation, in which an id that is damaged is 0.
func (s RedisStore) visitBuyers(ctx context.Context, sale SaleRef, visit func(field string, holder Reservation)) error {
	var cursor uint64
	for {
		fields, next, err := s.client.HScan(ctx, sale.buyersKey(), cursor, "", 5*chunkSize).Result()
		for pair := range slices.Chunk(fields, 2) {
			holder := Reservation{OrderID: ident.Order(positiveOrZero(pair[1])), VoucherID: sale.ID}
			holder.UserID, holder.Unit = parseHolder(pair[0])
			visit(pair[0], holder)
		}
		if err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

// StillHeld returns those of a sale's reservations that are in its list of buyers now.
func (s RedisStore) StillHeld(ctx context.Context, sale SaleRef, reservations []Reservation) ([]Reservation, error) {
	var held []Reservation
	for chunk := range slices.Chunk(reservations, chunkSize) {
		orderIDs, err := s.client.HMGet(ctx, sale.buyersKey(), slicex.Map(chunk, Reservation.holderField)...).Result()
		if err != nil {
			return nil, err
		}
		for i, reservation := range chunk {
			if orderIDs[i] == reservation.OrderID.String() {
				held = append(held, reservation)
			}
		}
	}
	return held, nil
}

// PossiblyQueued returns these buyers' orders in those sales of a stream that have a backlog. Some may be stored
// already, but any other order of theirs from this stream certainly is. A buyer with the VoucherID 0 is looked for in
// all such sales, and any other only in the one named.
//
// That holds only if the call succeeds. With an error it returns the orders it did find, and there may be more.
// It fails with ErrNotLoaded on a Redis that is in an earlier epoch than leastEpoch.
func (s RedisStore) PossiblyQueued(
	ctx context.Context, stream Stream, leastEpoch int64, buyers []BuyerInSale,
) ([]Entry, error) {
	before, _, err := s.readStream(ctx, stream, leastEpoch, nil)
	if err != nil || (before.IsSettled() && before.Added == before.Stored) {
		return nil, err
	}
	saleIDs, err := s.salesWithEntriesFrom(ctx, stream, before.Stored+1)
	if err != nil {
		return nil, err
	}
	askingFor := map[ident.Voucher][]ident.User{}
	for _, buyer := range buyers {
		askingFor[buyer.VoucherID] = append(askingFor[buyer.VoucherID], buyer.UserID)
	}
	// Most sales sell one unit to a buyer, so the limits are learnt from the reading that has to follow anyway.
	limits := slices.Repeat([]int64{1}, len(saleIDs))
	for {
		entries, err := s.ordersOfBuyers(ctx, stream, before.Epoch, saleIDs, limits, askingFor)
		if err != nil {
			return entries, err
		}
		// An order could have been missed if Redis lost data between the steps above, or if a list of buyers is damaged.
		after, statuses, err := s.readStream(ctx, stream, leastEpoch, saleIDs)
		if err != nil {
			return entries, err
		}
		if raiseLimits(limits, statuses) {
			continue
		}
		anyClosed := slices.ContainsFunc(statuses, func(status SaleStatus) bool { return !status.Loaded })
		if !before.IsSettled() || !after.Intact || after.Epoch != before.Epoch || anyClosed {
			return entries, ErrNotLoaded
		}
		return entries, nil
	}
}

// raiseLimits brings each limit up to that of its sale, and reports whether any was lower.
func raiseLimits(limits []int64, statuses []SaleStatus) (raised bool) {
	for i, status := range statuses {
		if limit := min(status.LimitPerUser, MaxLimitPerUser); limit > limits[i] {
			limits[i], raised = limit, true
		}
	}
	return raised
}

// ordersOfBuyers looks in each sale for the units up to its limit. Those in askingFor[0] are looked for in every sale.
func (s RedisStore) ordersOfBuyers(
	ctx context.Context, stream Stream, epoch int64, saleIDs []ident.Voucher, limits []int64,
	askingFor map[ident.Voucher][]ident.User,
) ([]Entry, error) {
	pipe := s.client.Pipeline()
	wanted, replies := make([][]Reservation, len(saleIDs)), make([]*redis.SliceCmd, len(saleIDs))
	for i, id := range saleIDs {
		userIDs := slices.Concat(askingFor[0], askingFor[id])
		slices.Sort(userIDs)
		wanted[i] = everyUnit(id, slices.Compact(userIDs), limits[i])
		if len(wanted[i]) > 0 {
			key := SaleRef{ID: id, Stream: stream}.buyersKey()
			replies[i] = pipe.HMGet(ctx, key, slicex.Map(wanted[i], Reservation.holderField)...)
		}
	}
	_, _ = pipe.Exec(ctx) // Each reply carries its own error.

	var entries []Entry
	for i, reply := range replies {
		if reply == nil {
			continue
		}
		if reply.Err() != nil {
			return entries, reply.Err()
		}
		for j, value := range reply.Val() {
			if text, holds := value.(string); holds {
				wanted[i][j].OrderID = ident.Order(positiveOrZero(text))
				entries = append(entries, Win{Reservation: wanted[i][j]}.Entry(epoch))
			}
		}
	}
	return entries, nil
}

// everyUnit lists, without order ids, the reservations that these people could have in a sale.
func everyUnit(saleID ident.Voucher, userIDs []ident.User, limitPerUser int64) []Reservation {
	all := make([]Reservation, 0, len(userIDs)*int(limitPerUser))
	for number := range limitPerUser {
		unit, _ := UnitNumbered(number + 1)
		for _, userID := range userIDs {
			all = append(all, Reservation{VoucherID: saleID, UserID: userID, Unit: unit})
		}
	}
	return all
}
