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
	err = s.visitBuyers(ctx, sale, func(userID, orderID string) {
		holders = append(holders, Reservation{
			VoucherID: sale.ID,
			UserID:    ident.User(positiveOrZero(userID)),
			OrderID:   ident.Order(positiveOrZero(orderID)),
		})
	})
	return holders, err
}

// HasHolders reports whether a sale's list of buyers has anyone in it.
func (s RedisStore) HasHolders(ctx context.Context, sale SaleRef) (bool, error) {
	count, err := s.client.HLen(ctx, sale.buyersKey()).Result()
	return count > 0, err
}

func (s RedisStore) visitBuyers(ctx context.Context, sale SaleRef, visit func(userID, orderID string)) error {
	var cursor uint64
	for {
		fields, next, err := s.client.HScan(ctx, sale.buyersKey(), cursor, "", 5*chunkSize).Result()
		for pair := range slices.Chunk(fields, 2) {
			visit(pair[0], pair[1])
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
		userIDs := slicex.Map(chunk, func(r Reservation) string { return r.UserID.String() })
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
	entries, err := s.ordersOfBuyers(ctx, stream, before.Epoch, saleIDs, buyers)
	if err != nil {
		return entries, err
	}
	// An order could have been missed if Redis lost data between the steps above, or if a list of buyers is damaged.
	after, statuses, err := s.readStream(ctx, stream, leastEpoch, saleIDs)
	anyClosed := slices.ContainsFunc(statuses, func(status SaleStatus) bool { return !status.Loaded })
	if err == nil && (!before.IsSettled() || !after.Intact || after.Epoch != before.Epoch || anyClosed) {
		err = ErrNotLoaded
	}
	return entries, err
}

func (s RedisStore) ordersOfBuyers(
	ctx context.Context, stream Stream, epoch int64, saleIDs []ident.Voucher, buyers []BuyerInSale,
) ([]Entry, error) {
	askingFor := map[ident.Voucher][]ident.User{}
	for _, buyer := range buyers {
		askingFor[buyer.VoucherID] = append(askingFor[buyer.VoucherID], buyer.UserID)
	}
	pipe := s.client.Pipeline()
	userIDs, replies := make([][]ident.User, len(saleIDs)), make([]*redis.SliceCmd, len(saleIDs))
	for i, id := range saleIDs {
		userIDs[i] = slices.Concat(askingFor[0], askingFor[id])
		slices.Sort(userIDs[i])
		userIDs[i] = slices.Compact(userIDs[i])
		if len(userIDs[i]) > 0 {
			key := SaleRef{ID: id, Stream: stream}.buyersKey()
			replies[i] = pipe.HMGet(ctx, key, slicex.Map(userIDs[i], ident.User.String)...)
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
				orderID := ident.Order(positiveOrZero(text))
				reservation := Reservation{OrderID: orderID, VoucherID: saleIDs[i], UserID: userIDs[i][j]}
				entries = append(entries, Win{Reservation: reservation}.Entry(epoch))
			}
		}
	}
	return entries, nil
}
