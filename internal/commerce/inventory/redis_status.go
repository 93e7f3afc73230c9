package inventory

import (
	"context"
	"errors"
	"slices"
	"time"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
	"snapup/lua"
)

// statusChunkSize keeps each call of the script short, because Redis does nothing else meanwhile.
const statusChunkSize = 200

var statusScript = lua.Script("sale_status")

// Server is the Redis server that answered for a stream.
type Server struct {
	// ID changes with every restart and promotion. It is empty on a replica.
	ID string
	// PromotedFrom is the ID of the master that this server followed before it became one.
	PromotedFrom string
	// Replicas counts those that are online.
	Replicas int64
}

// Ledger is what Redis knows of a stream. Its positions count entries since the epoch began.
type Ledger struct {
	// Now is Redis's clock at the time of reading.
	Now    time.Time
	Server Server
	Epoch  int64
	// Intact is false if this Redis may lack data. The fields below are then 0.
	Intact bool
	// Backlog is how many orders the stream holds, including stored ones that another group still needs.
	Backlog int64
	// Added is the position up to which entries were appended, and Stored that up to which the workers have come.
	Added, Stored int64
	// Settled is the position at which every API had joined this epoch, or -1 until then.
	Settled int64
}

// AgreedNow is the earlier of Redis's clock and this program's. Steps that cannot be undone go by it, so that one clock
// that runs ahead cannot bring them forward.
func (l Ledger) AgreedNow() time.Time {
	if now := time.Now(); now.Before(l.Now) {
		return now
	}
	return l.Now
}

// IsSettled reports whether every order of an earlier epoch that an API remembered is in MySQL.
func (l Ledger) IsSettled() bool { return l.Intact && l.Settled >= 0 }

// IsRecovered reports whether the entries that earlier epochs left in the stream are stored as well.
func (l Ledger) IsRecovered() bool { return l.IsSettled() && l.Stored >= l.Settled }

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
	Waiting int64
	// Behind counts the entrants of a draw who come after that list, or is Undrawn. Unless it is 0, Stock is kept for them.
	Behind int64
	// LimitPerUser is how many live orders one buyer may hold.
	LimitPerUser int64
}

// Undrawn stands for the count of entrants while their draw is still to be made.
const Undrawn = -1

// IsDrained reports whether no order of the sale can still be on its way to MySQL. saleEpoch is its row's.
func (s SaleStatus) IsDrained(saleEpoch int64) bool {
	if saleEpoch < s.Ledger.Epoch && !s.Ledger.IsRecovered() {
		return false
	}
	return s.Ledger.Intact && s.Ledger.Stored >= s.LastPosition
}

// ReadLedger reads a stream's ledger.
func (s RedisStore) ReadLedger(ctx context.Context, stream Stream) (Ledger, error) {
	ledger, _, err := s.readStream(ctx, stream, 0, nil)
	return ledger, err
}

// ReadStatus reads one sale's status.
func (s RedisStore) ReadStatus(ctx context.Context, sale SaleRef) (SaleStatus, error) {
	statuses, err := s.ReadStatuses(ctx, []SaleRef{sale})
	return statuses[sale.ID], err
}

// ReadStatuses reads the status of each sale. If a stream cannot be read, it returns the error together with the
// statuses from the other streams, which on a Cluster may lie on other servers.
func (s RedisStore) ReadStatuses(ctx context.Context, sales []SaleRef) (map[ident.Voucher]SaleStatus, error) {
	byStream := map[Stream][]SaleRef{}
	for _, sale := range sales {
		byStream[sale.Stream] = append(byStream[sale.Stream], sale)
	}
	statuses := make(map[ident.Voucher]SaleStatus, len(sales))
	var failures []error
	for stream, refs := range byStream {
		ids := slicex.Map(refs, func(ref SaleRef) ident.Voucher { return ref.ID })
		leastEpoch := slices.Max(slicex.Map(refs, func(ref SaleRef) int64 { return ref.Epoch }))
		_, ofStream, err := s.readStream(ctx, stream, leastEpoch, ids)
		for i, status := range ofStream {
			statuses[ids[i]] = status
		}
		failures = append(failures, err)
	}
	return statuses, errors.Join(failures...)
}

// readStream reads the status of each sale, and returns the ledger as it was at the end. A ledger of an earlier epoch
// than leastEpoch counts as not intact.
func (s RedisStore) readStream(
	ctx context.Context, stream Stream, leastEpoch int64, ids []ident.Voucher,
) (ledger Ledger, statuses []SaleStatus, err error) {
	for {
		chunk := ids[len(statuses):min(len(ids), len(statuses)+statusChunkSize)]
		args := append([]any{leastEpoch}, asArgs(chunk)...)
		lists, err := statusScript.Run(ctx, s.client, stream.ScriptKeys(chunk...), args...).Slice()
		if err != nil {
			return Ledger{}, statuses, err
		}
		ledger = parseLedger(lists[0].([]any), lists[1])
		for _, list := range lists[2:] {
			statuses = append(statuses, parseSaleStatus(ledger, list))
		}
		if len(statuses) == len(ids) {
			return ledger, statuses, nil
		}
	}
}

func parseLedger(serverIDs []any, numbers any) Ledger {
	ledger := Ledger{Server: Server{ID: serverIDs[0].(string), PromotedFrom: serverIDs[1].(string)}}
	var nowMillis, intact int64
	scanNumbers(numbers, &nowMillis, &ledger.Server.Replicas, &ledger.Epoch, &intact,
		&ledger.Backlog, &ledger.Added, &ledger.Stored, &ledger.Settled)
	ledger.Now = time.UnixMilli(nowMillis)
	ledger.Intact = intact == 1
	return ledger
}

func parseSaleStatus(ledger Ledger, list any) SaleStatus {
	status := SaleStatus{Ledger: ledger}
	var loaded int64
	scanNumbers(list, &status.LastPosition, &loaded, &status.Version, &status.Total, &status.Stock, &status.Outside,
		&status.Offered, &status.Waiting, &status.Behind, &status.LimitPerUser)
	status.Loaded = loaded == 1
	return status
}

// scanNumbers copies a script's list of numbers into the first of the fields.
func scanNumbers(list any, fields ...*int64) {
	for i, number := range list.([]any) {
		*fields[i] = number.(int64)
	}
}
