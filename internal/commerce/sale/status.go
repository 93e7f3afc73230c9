package sale

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/lua"
)

// statusChunk keeps one reading short, since Redis does nothing else meanwhile.
const statusChunk = 200

var statusScript = lua.Script("sale_status")

// ledger is what Redis knows of a stream. A position is a count of entries since the epoch began.
type ledger struct {
	now time.Time
	// intact is false if Redis may have forgotten something; then only epoch is set.
	intact         bool
	epoch          int64
	added, removed int64
	// settled is the position at which every instance had handed back its orders, or -1 before that.
	settled int64
}

// status is what Redis knows of a sale. Only position is set while the sale is closed.
type status struct {
	ledger
	open bool
	// position is that of the sale's last entry.
	position                           int64
	version, total, stock, held        int64
	outside, offered, waiting, overdue int64
}

func (l ledger) isSettled() bool { return l.intact && l.settled >= 0 }

// drained reports whether no order of the sale can still be on its way to MySQL.
func (s status) drained(sale Sale) bool {
	if sale.Epoch < s.epoch && (!s.isSettled() || s.removed < s.settled) {
		return false
	}
	return s.intact && s.removed >= s.position
}

func readLedger(ctx context.Context, client redis.Scripter, keys keyspace) (ledger, error) {
	values, err := statusScript.Run(ctx, client, keys.forScript()).Int64Slice()
	if err != nil {
		return ledger{}, err
	}
	return ledgerOf(values), nil
}

func ledgerOf(v []int64) ledger {
	return ledger{now: time.UnixMilli(v[0]), intact: v[1] == 1, epoch: v[2], added: v[3], removed: v[4], settled: v[5]}
}

// readStatuses returns the status of each sale of one stream, in the order given.
func readStatuses(ctx context.Context, client redis.Scripter, keys keyspace, ids []int64) ([]status, error) {
	statuses := make([]status, 0, len(ids))
	for chunk := range slices.Chunk(ids, statusChunk) {
		values, err := statusScript.Run(ctx, client, keys.forScript(chunk...), anys(chunk)...).Int64Slice()
		if err != nil {
			return nil, err
		}
		for v := range slices.Chunk(values[6:], 10) {
			statuses = append(statuses, status{
				ledger: ledgerOf(values), open: v[0] == 1, position: v[1], version: v[2], total: v[3], stock: v[4],
				held: v[5], outside: v[6], offered: v[7], waiting: v[8], overdue: v[9],
			})
		}
	}
	return statuses, nil
}

func (s *Service) status(ctx context.Context, sale Sale) (status, error) {
	statuses, err := readStatuses(ctx, s.redis, sale.Stream, []int64{sale.ID})
	if err != nil {
		return status{}, err
	}
	return statuses[0], nil
}

func idsOf(sales []Sale) []int64 {
	ids := make([]int64, len(sales))
	for i, sale := range sales {
		ids[i] = sale.ID
	}
	return ids
}
