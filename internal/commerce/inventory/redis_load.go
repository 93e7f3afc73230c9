package inventory

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
	"snapup/lua"
)

const recipientBytesPerPatch = 256 << 10

var (
	closeScript   = lua.Script("sale_close")
	patchScript   = lua.Script("sale_patch")
	publishScript = lua.Script("sale_publish")
)

// ClosedSale is a sale that has stopped selling so that it can be loaded.
type ClosedSale struct {
	SaleRef
	// OldEpoch is the epoch of what Redis still holds of the sale, or 0 if it holds nothing.
	OldEpoch int64

	loaderToken string
}

// CloseSale stops a sale from selling until it is published. Only the last caller to close it can publish it.
// It fails with ErrNotLoaded if the stream's ledger is not intact.
func (s RedisStore) CloseSale(ctx context.Context, sale SaleRef) (closed ClosedSale, err error) {
	closed = ClosedSale{SaleRef: sale, loaderToken: rand.Text()}
	closed.OldEpoch, err = s.runOnSale(ctx, closeScript, sale, closed.loaderToken, sale.ID).Int64()
	if closed.OldEpoch < 0 {
		return closed, ErrNotLoaded
	}
	return closed, err
}

// SaleContents is everything that Redis holds of a loaded sale, as it was read from MySQL.
type SaleContents struct {
	Epoch    int64
	Settings Settings
	Stock    int64
	// LimitPerUser is not among the settings, because it changes only while the sale is closed.
	LimitPerUser int64
	// Holders are in the order of CompareByHolder.
	Holders []Reservation
	Waiting []Waiter
	// Behind is SaleRow.EntrantsBehind, or Undrawn.
	Behind int64
	// KeyedWins are the orders whose idempotency keys still count.
	KeyedWins []Win
}

// recipients lists, as lua/lib_sale.lua describes, the holders and those whose ended order a repeated request would name.
func (c SaleContents) recipients() (text []byte) {
	for _, holder := range c.Holders {
		text = append(strconv.AppendInt(text, int64(holder.UserID), 10), ',')
	}
	for _, win := range c.KeyedWins {
		if _, holds := FindHolder(c.Holders, win.UserID); !holds {
			text = append(strconv.AppendInt(text, int64(win.UserID), 10), ',')
		}
	}
	return text
}

// PublishSale gives a closed sale these contents and lets it sell again. It fails with ErrNotLoaded if someone else has
// closed the sale since, or the stream's epoch has changed.
//
// The lists are changed in place, so Redis never needs room for a second copy. They are changed in pieces, so that no
// single command holds Redis up.
func (s RedisStore) PublishSale(ctx context.Context, sale ClosedSale, contents SaleContents) error {
	if err := s.patchBuyers(ctx, sale, contents.Holders); err != nil {
		return err
	}
	err := patch(ctx, s, sale, "ZADD", sale.waitingKey(), contents.Waiting, func(waiter Waiter) []any {
		return []any{waiter.JoinNumber, waiter.UserID}
	})
	if err != nil {
		return err
	}
	err = patch(ctx, s, sale, "HSET", sale.Stream.requestsKey(), contents.KeyedWins, func(win Win) []any {
		return win.requestFields(contents.Epoch)
	})
	if err != nil {
		return err
	}
	recipients := contents.recipients()
	for piece := range slices.Chunk(recipients, recipientBytesPerPatch) {
		if err := s.runPatch(ctx, sale, "APPEND", sale.recipientsKey(), piece); err != nil {
			return err
		}
	}
	sale.Epoch = contents.Epoch
	args := []any{
		sale.loaderToken, contents.Stock, len(contents.Holders), len(contents.Waiting), len(recipients), contents.Behind,
		contents.LimitPerUser,
	}
	return s.runOnLoadedSale(ctx, publishScript, sale.SaleRef, append(args, contents.Settings.scriptArgs()...)...)
}

// patchBuyers removes from the sale's list of buyers all that is not among the holders, and adds what it lacks.
func (s RedisStore) patchBuyers(ctx context.Context, sale ClosedSale, holders []Reservation) error {
	present := make([]bool, len(holders))
	var surplus []string
	err := s.visitBuyers(ctx, sale.SaleRef, func(field string, holder Reservation) {
		if at, found := FindReservation(holders, holder); found && holder.holderField() == field {
			present[at] = true
		} else {
			surplus = append(surplus, field)
		}
	})
	if err != nil {
		return err
	}
	err = patch(ctx, s, sale, "HDEL", sale.buyersKey(), surplus, func(field string) []any { return []any{field} })
	if err != nil {
		return err
	}
	var missing []Reservation
	for at, holder := range holders {
		if !present[at] {
			missing = append(missing, holder)
		}
	}
	return patch(ctx, s, sale, "HSET", sale.buyersKey(), missing, func(holder Reservation) []any {
		return []any{holder.holderField(), int64(holder.OrderID)}
	})
}

// patch runs a command on a key of a closed sale, with the arguments of every item.
func patch[T any](
	ctx context.Context, s RedisStore, sale ClosedSale, command, key string, items []T, argsOf func(T) []any,
) error {
	// Lua can pass a command fewer than 8,000 arguments.
	for chunk := range slices.Chunk(items, 3*chunkSize) {
		var args []any
		for _, item := range chunk {
			args = append(args, argsOf(item)...)
		}
		if err := s.runPatch(ctx, sale, command, key, args...); err != nil {
			return err
		}
	}
	return nil
}

func (s RedisStore) runPatch(ctx context.Context, sale ClosedSale, command, key string, args ...any) error {
	args = append([]any{sale.loaderToken, command}, args...)
	done, err := patchScript.Run(ctx, s.client, []string{sale.hashKey(), key}, args...).Bool()
	if err == nil && !done {
		return ErrNotLoaded
	}
	return err
}

// ListSales lists the sales of a stream that Redis holds anything of.
func (s RedisStore) ListSales(ctx context.Context, stream Stream) ([]ident.Voucher, error) {
	return s.salesWithEntriesFrom(ctx, stream, 0)
}

// HasSales reports for each voucher whether it is one of ListSales.
func (s RedisStore) HasSales(ctx context.Context, stream Stream, ids []ident.Voucher) ([]bool, error) {
	scores, err := s.client.Do(ctx, append([]any{"ZMSCORE", stream.salesKey()}, asArgs(ids)...)...).Slice()
	// The set's one member that is no sale has a negative score.
	return slicex.Map(scores, func(score any) bool { return score != nil && score != "-1" }), err
}

// salesWithEntriesFrom lists the sales whose last entry lies at or after a position.
func (s RedisStore) salesWithEntriesFrom(
	ctx context.Context, stream Stream, position int64,
) (ids []ident.Voucher, err error) {
	err = s.client.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: stream.salesKey(), ByScore: true, Start: position, Stop: "+inf",
	}).ScanSlice(&ids)
	return ids, err
}

// DeleteSale deletes all that Redis holds of a sale.
func (s RedisStore) DeleteSale(ctx context.Context, sale SaleRef) error {
	if err := s.client.Unlink(ctx, sale.keys()...).Err(); err != nil {
		return err
	}
	return s.client.ZRem(ctx, sale.Stream.salesKey(), sale.ID).Err()
}
