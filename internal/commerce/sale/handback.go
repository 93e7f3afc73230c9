package sale

import (
	"cmp"
	"context"
	"slices"

	"snapup/internal/platform/orderid"
	"snapup/lua"
)

// maxLosses ends the handing back of an order that the workers keep sending to the dead letters.
const maxLosses = 2

var handBackScript = lua.Script("hand_back")

// checkMemory looks in MySQL for the remembered orders that the stream no longer holds, which are those up to
// a position. It forgets the ones it finds, and appends the others again: leaving the stream proves nothing.
func (l *lane) checkMemory(ctx context.Context, epoch, upTo int64) error {
	for {
		gone, parcels := l.memory.oldest(upTo, 10*chunkSize)
		if parcels == 0 {
			return nil
		}
		missing, err := notInMySQL(ctx, l.db, gone.tickets)
		if err != nil {
			return err
		}
		left := parcel{tickets: missing, losses: gone.losses}
		if upTo > 0 {
			left.losses++
		}
		if len(missing) > 0 && left.losses > maxLosses {
			l.log.Error().Int("orders", len(missing)).Int64("firstOrder", missing[0].id).
				Msg("acknowledged orders cannot be stored; see " + DeadStream + " and snapup audit")
			left.tickets = nil
		}
		if left.position, err = l.handBack(ctx, epoch, epoch, left.tickets); err != nil {
			return err
		}
		l.memory.replaceOldest(parcels, left)
	}
}

// handBack appends orders to the stream, marked as accepted in entryEpoch, and returns the position after them.
func (l *lane) handBack(ctx context.Context, epoch, entryEpoch int64, tickets []ticket) (position int64, err error) {
	slices.SortStableFunc(tickets, func(a, b ticket) int { return cmp.Compare(a.voucherID, b.voucherID) })
	for ofSale := range runs(tickets, func(t ticket) int64 { return t.voucherID }) {
		for chunk := range slices.Chunk(ofSale, chunkSize) {
			args := []any{epoch, entryEpoch, chunk[0].voucherID}
			for _, t := range chunk {
				args = append(args, t.id, t.userID, orderid.Time(t.id).UnixMilli())
			}
			if position, err = handBackScript.Run(ctx, l.redis, l.keys.forScript(chunk[0].voucherID), args...).Int64(); err != nil {
				return 0, err
			}
			if position == 0 {
				return 0, errEpochPassed
			}
		}
	}
	if len(tickets) > 0 {
		l.log.Warn().Str("stream", string(l.keys)).Int("orders", len(tickets)).Msg("handed acknowledged orders back to Redis")
	}
	return position, nil
}
