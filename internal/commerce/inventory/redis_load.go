package inventory

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/lua"
)

// stagedLifetime lets the keys of a load that was abandoned expire.
const stagedLifetime = time.Minute

var (
	closeScript   = lua.Script("sale_close")
	publishScript = lua.Script("sale_publish")
)

// ClosedSale is a sale that has stopped selling so that it can be loaded.
type ClosedSale struct {
	SaleRef
	// OldEpoch is the epoch of what Redis still holds of the sale, or 0 if it holds nothing.
	OldEpoch int64
	// Salvaged is set once MarkSalvaged has been called, by this attempt to load or by an earlier one.
	Salvaged bool

	loaderToken string
}

// CloseSale stops a sale from selling until it is published. Only the last caller to close it can publish it.
func (s RedisStore) CloseSale(ctx context.Context, sale SaleRef) (ClosedSale, error) {
	closed := ClosedSale{SaleRef: sale, loaderToken: rand.Text()}
	result, err := closeScript.Run(ctx, s.client, sale.scriptKeys(), closed.loaderToken, sale.ID).Result()
	if err != nil {
		return closed, err
	}
	var salvaged int64
	scanNumbers(result, &closed.OldEpoch, &salvaged)
	closed.Salvaged = salvaged == 1
	return closed, nil
}

// MarkSalvaged notes that the orders in a closed sale's old list of buyers have been queued again.
func (s RedisStore) MarkSalvaged(ctx context.Context, sale ClosedSale) error {
	return s.client.HSet(ctx, sale.hashKey(), "salvaged", 1).Err()
}

// SaleContents is everything that Redis holds of a loaded sale, as it was read from MySQL.
type SaleContents struct {
	Epoch    int64
	Settings Settings
	Stock    int64
	Holders  []Reservation
	Waiting  []Waiter
}

// PublishSale replaces a closed sale's contents and lets it sell again. It reports false, and leaves the sale as it
// is, if someone else has closed it since or the stream's epoch has changed.
//
// The long lists are first written in pieces under temporary keys, so that no single command holds Redis up.
func (s RedisStore) PublishSale(ctx context.Context, sale ClosedSale, contents SaleContents) (bool, error) {
	stagedBuyers := stagedKey(sale.buyersKey(), sale.loaderToken)
	for chunk := range slices.Chunk(contents.Holders, 5*chunkSize) {
		fields := make([]any, 0, 2*len(chunk))
		for i := range chunk {
			// Passing pointers spares each id an allocation.
			fields = append(fields, (*int64)(&chunk[i].UserID), (*int64)(&chunk[i].OrderID))
		}
		if err := s.stage(ctx, "HSET", stagedBuyers, fields); err != nil {
			return false, err
		}
	}

	stagedWaiting := stagedKey(sale.waitingKey(), sale.loaderToken)
	for chunk := range slices.Chunk(contents.Waiting, 5*chunkSize) {
		members := make([]any, 0, 2*len(chunk))
		for _, waiter := range chunk {
			members = append(members, waiter.JoinNumber, waiter.UserID)
		}
		if err := s.stage(ctx, "ZADD", stagedWaiting, members); err != nil {
			return false, err
		}
	}

	keys := append(sale.scriptKeys(), stagedBuyers, stagedWaiting)
	args := []any{contents.Epoch, sale.loaderToken, contents.Stock, len(contents.Holders), len(contents.Waiting)}
	return publishScript.Run(ctx, s.client, keys, append(args, contents.Settings.scriptArgs()...)...).Bool()
}

// stage adds items to a temporary key, and renews the key's lifetime in the same transaction.
func (s RedisStore) stage(ctx context.Context, command, key string, items []any) error {
	_, err := s.client.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.Do(ctx, append([]any{command, key}, items...)...)
		pipe.Expire(ctx, key, stagedLifetime)
		return nil
	})
	return err
}

// ListSales lists the sales of a stream that Redis holds anything of.
func (s RedisStore) ListSales(ctx context.Context, stream Stream) (ids []ident.Voucher, err error) {
	err = s.client.ZRange(ctx, stream.salesKey(), 0, -1).ScanSlice(&ids)
	return ids, err
}

// HasSales reports for each voucher whether it is one of ListSales, and returns the epoch that Redis was in afterwards.
func (s RedisStore) HasSales(
	ctx context.Context, stream Stream, ids []ident.Voucher,
) (has []bool, epoch int64, err error) {
	pipe := s.client.Pipeline()
	scoresReply := pipe.Do(ctx, append([]any{"ZMSCORE", stream.salesKey()}, asArgs(ids)...)...)
	epochReply := pipe.HGet(ctx, stream.ledgerKey(), "epoch")
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, 0, err
	}
	scores, err := scoresReply.Slice()
	for _, score := range scores {
		has = append(has, score != nil)
	}
	return has, positiveOrZero(epochReply.Val()), err
}

// DeleteSale deletes all that Redis holds of a sale.
func (s RedisStore) DeleteSale(ctx context.Context, sale SaleRef) error {
	if err := s.client.Unlink(ctx, sale.keys()...).Err(); err != nil {
		return err
	}
	return s.client.ZRem(ctx, sale.Stream.salesKey(), sale.ID).Err()
}
