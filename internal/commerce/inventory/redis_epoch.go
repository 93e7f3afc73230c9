package inventory

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/orderid"
	"snapup/internal/platform/slicex"
	"snapup/lua"
)

var (
	beginEpochScript  = lua.Script("epoch_begin")
	settleEpochScript = lua.Script("epoch_settle")
	handBackScript    = lua.Script("hand_back")

	errEpochChanged = errors.New("the stream's epoch changed meanwhile")
)

// BeginEpoch starts a stream's ledger afresh, which stops its sales until they are loaded again.
// It fails if Redis has that epoch or a later one already.
func (s RedisStore) BeginEpoch(ctx context.Context, stream Stream, epoch int64) error {
	return s.runEpochScript(ctx, beginEpochScript, stream, epoch)
}

// SettleEpoch records that every API has handed back its orders. It fails if the stream is in another epoch.
func (s RedisStore) SettleEpoch(ctx context.Context, stream Stream, epoch int64) error {
	return s.runEpochScript(ctx, settleEpochScript, stream, epoch)
}

func (s RedisStore) runEpochScript(ctx context.Context, script *redis.Script, stream Stream, epoch int64) error {
	done, err := script.Run(ctx, s.client, stream.ScriptKeys(), epoch).Bool()
	if err == nil && !done {
		return errEpochChanged
	}
	return err
}

// HandBack is a request to append acknowledged orders to their stream again, after Redis has lost their entries.
type HandBack struct {
	Stream Stream
	// StreamEpoch is the epoch that the stream must still be in.
	StreamEpoch int64
	// EntryEpoch is written on the entries. Storing refuses an entry whose sale has been loaded in a later epoch.
	EntryEpoch int64
	// Orders are sorted by sale in place.
	Orders []Reservation
}

// HandBack appends the orders without taking stock for them, and returns the stream's position after the last.
func (s RedisStore) HandBack(ctx context.Context, request HandBack) (position int64, err error) {
	slices.SortStableFunc(request.Orders, func(a, b Reservation) int { return cmp.Compare(a.VoucherID, b.VoucherID) })
	for saleID, ofSale := range slicex.Runs(request.Orders, VoucherOf) {
		for chunk := range slices.Chunk(ofSale, chunkSize) {
			args := []any{request.StreamEpoch, request.EntryEpoch, saleID}
			for _, order := range chunk {
				args = append(args, order.OrderID, order.UserID, orderid.Time(order.OrderID).UnixMilli())
			}
			position, err = handBackScript.Run(ctx, s.client, request.Stream.ScriptKeys(saleID), args...).Int64()
			if err != nil {
				return 0, err
			}
			if position == 0 {
				return 0, errEpochChanged
			}
		}
	}
	return position, nil
}
