package inventory

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
	"snapup/internal/platform/redisx"
)

// Holders returns the reservations in a sale's list of buyers. One may appear twice if the list changes meanwhile.
func (s RedisStore) Holders(ctx context.Context, sale SaleRef) ([]Reservation, error) {
	var holders []Reservation
	var cursor uint64
	for {
		fields, next, err := s.client.HScan(ctx, sale.buyersKey(), cursor, "", 5*chunkSize).Result()
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(fields, 2) {
			holders = append(holders, Reservation{
				VoucherID: sale.ID,
				UserID:    ident.User(positiveOrZero(pair[0])),
				OrderID:   ident.Order(positiveOrZero(pair[1])),
			})
		}
		if next == 0 {
			return holders, nil
		}
		cursor = next
	}
}

// StillHeld returns those of a sale's reservations that are in its list of buyers now.
func (s RedisStore) StillHeld(ctx context.Context, sale SaleRef, reservations []Reservation) ([]Reservation, error) {
	var held []Reservation
	for chunk := range slices.Chunk(reservations, chunkSize) {
		userIDs := make([]string, len(chunk))
		for i, reservation := range chunk {
			userIDs[i] = reservation.UserID.String()
		}
		orderIDs, err := s.client.HMGet(ctx, sale.buyersKey(), userIDs...).Result()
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

// PossiblyQueued returns a buyer's orders in those sales of a stream that have a backlog. Some may be stored already,
// but any other order of theirs from this stream certainly is.
//
// That holds only if the call succeeds. With an error it returns the orders it did find, and there may be more.
func (s RedisStore) PossiblyQueued(ctx context.Context, stream Stream, userID ident.User) ([]Entry, error) {
	before, err := s.ReadLedger(ctx, stream)
	if err != nil || (before.IsSettled() && before.Added == before.Removed) {
		return nil, err
	}
	entries, err := s.ordersInSalesWithBacklog(ctx, stream, before, userID)
	if err != nil {
		return entries, err
	}
	// Redis may have lost data between the steps above, in which case an order could have been missed.
	after, err := s.ReadLedger(ctx, stream)
	if err == nil && (!before.IsSettled() || !after.Intact || after.Epoch != before.Epoch) {
		err = ErrNotLoaded
	}
	return entries, err
}

func (s RedisStore) ordersInSalesWithBacklog(
	ctx context.Context, stream Stream, ledger Ledger, userID ident.User,
) ([]Entry, error) {
	var saleIDs []ident.Voucher
	err := s.client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: stream.salesKey(), ByScore: true, Start: ledger.Removed + 1, Stop: "+inf",
	}).ScanSlice(&saleIDs)
	if err != nil {
		return nil, err
	}

	pipe := s.client.Pipeline()
	replies := make([]*redis.StringCmd, len(saleIDs))
	for i, id := range saleIDs {
		replies[i] = pipe.HGet(ctx, SaleRef{ID: id, Stream: stream}.buyersKey(), userID.String())
	}
	_, _ = pipe.Exec(ctx) // Each reply carries its own error.

	var entries []Entry
	for i, reply := range replies {
		reservation := Reservation{VoucherID: saleIDs[i], UserID: userID}
		err := reply.Scan(&reservation.OrderID)
		if redisx.IgnoreNil(err) != nil {
			return entries, err
		}
		if err == nil {
			entries = append(entries, Entry{reservation, ledger.Epoch, orderid.Time(reservation.OrderID)})
		}
	}
	return entries, nil
}
