package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	"snapup/internal/platform/ident"
	"snapup/lua"
)

// statusChunkSize keeps each call of the script short, because Redis does nothing else meanwhile.
const statusChunkSize = 200

var statusScript = lua.Script("sale_status")

// Ledger is what Redis knows of a stream. Its positions count entries since the epoch began.
type Ledger struct {
	// Now is Redis's clock at the time of reading.
	Now time.Time
	// Intact is false if Redis may have lost data. Only Now and Epoch mean anything then.
	Intact bool
	Epoch  int64
	// Added is the position up to which entries were appended, and Removed that up to which they were trimmed away.
	Added, Removed int64
	// Settled is the position at which every API had handed back its orders in this epoch, or -1 until then.
	Settled int64
}

// IsSettled reports whether every order of an earlier epoch that an API remembers is in the stream or in MySQL.
func (l Ledger) IsSettled() bool { return l.Intact && l.Settled >= 0 }

// IsRecovered reports whether all those orders have also left the stream.
func (l Ledger) IsRecovered() bool { return l.IsSettled() && l.Removed >= l.Settled }

// SaleStatus is what Redis knows of a sale.
type SaleStatus struct {
	Ledger Ledger
	// LastPosition is the position of the sale's last entry in the stream.
	LastPosition int64
	// Loaded says whether Redis can decide the sale's purchases. The fields below are 0 unless it can.
	Loaded  bool
	Version int64
	Total   int64
	// Stock is the units on open sale, and Offered those that are held for people from the waiting list.
	Stock, Offered int64
	// Outside is the sold units that Redis has no buyer for, such as a buyer's second order under the course's server.
	Outside int64
	// Waiting is the length of the waiting list.
	Waiting       int64
	OverdueOffers int64
}

// IsDrained reports whether no order of the sale can still be on its way to MySQL. saleEpoch is SaleRow.Epoch.
func (s SaleStatus) IsDrained(saleEpoch int64) bool {
	if saleEpoch < s.Ledger.Epoch && !s.Ledger.IsRecovered() {
		return false
	}
	return s.Ledger.Intact && s.Ledger.Removed >= s.LastPosition
}

// ReadLedger reads a stream's ledger.
func (s RedisStore) ReadLedger(ctx context.Context, stream Stream) (Ledger, error) {
	lists, err := statusScript.Run(ctx, s.client, stream.ScriptKeys()).Slice()
	if err != nil {
		return Ledger{}, err
	}
	return parseLedger(lists[0]), nil
}

// ReadStatus reads one sale's status.
func (s RedisStore) ReadStatus(ctx context.Context, sale SaleRef) (SaleStatus, error) {
	statuses, err := s.ReadStatuses(ctx, []SaleRef{sale})
	return statuses[sale.ID], err
}

// ReadStatuses reads the status of each sale. If a stream cannot be read, it returns the error together with the
// statuses from the other streams, which on a Cluster may lie on other servers.
func (s RedisStore) ReadStatuses(ctx context.Context, sales []SaleRef) (map[ident.Voucher]SaleStatus, error) {
	idsByStream := map[Stream][]ident.Voucher{}
	for _, sale := range sales {
		idsByStream[sale.Stream] = append(idsByStream[sale.Stream], sale.ID)
	}
	statuses := make(map[ident.Voucher]SaleStatus, len(sales))
	var failures []error
	for stream, ids := range idsByStream {
		failures = append(failures, s.readStatusesInto(ctx, statuses, stream, ids))
	}
	return statuses, errors.Join(failures...)
}

func (s RedisStore) readStatusesInto(
	ctx context.Context, statuses map[ident.Voucher]SaleStatus, stream Stream, ids []ident.Voucher,
) error {
	for chunk := range slices.Chunk(ids, statusChunkSize) {
		lists, err := statusScript.Run(ctx, s.client, stream.ScriptKeys(chunk...), asArgs(chunk)...).Slice()
		if err != nil {
			return err
		}
		ledger := parseLedger(lists[0])
		for i, id := range chunk {
			statuses[id] = parseSaleStatus(ledger, lists[1+i])
		}
	}
	return nil
}

func parseLedger(list any) Ledger {
	var ledger Ledger
	var nowMillis, intact int64
	scanNumbers(list, &nowMillis, &intact, &ledger.Epoch, &ledger.Added, &ledger.Removed, &ledger.Settled)
	ledger.Now = time.UnixMilli(nowMillis)
	ledger.Intact = intact == 1
	return ledger
}

func parseSaleStatus(ledger Ledger, list any) SaleStatus {
	status := SaleStatus{Ledger: ledger}
	var loaded int64
	scanNumbers(list, &status.LastPosition, &loaded, &status.Version, &status.Total, &status.Stock, &status.Outside,
		&status.Offered, &status.Waiting, &status.OverdueOffers)
	status.Loaded = loaded == 1
	return status
}

// scanNumbers copies a script's list of numbers into the first of the fields.
func scanNumbers(list any, fields ...*int64) {
	for i, number := range list.([]any) {
		*fields[i] = number.(int64)
	}
}
