package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

var errNotAllAccepted = errors.New("the batch must be judged against the stored orders")

// storer writes batches of entries to MySQL. Storing an entry again changes nothing.
type storer struct {
	db    *sqlx.DB
	guard *deployment.Guard
	// dryRun decides the entries and writes nothing.
	dryRun bool
	// late lets in the entries whose sales have been rebuilt without them, as far as units are left.
	late bool
	// deadLetters says that the entries are replayed dead letters, whose units Redis may have put on sale again
	// even within their epoch.
	deadLetters bool
}

// storeOrSetAside is store for a batch that may hold a row which MySQL will never take, such as one that breaks a key
// of the operator's own. It halves the batch until it has found those rows, and stores the others.
func (s storer) storeOrSetAside(ctx context.Context, entries []inventory.Entry) (decisions []decision, err error) {
	storePart := func(part []inventory.Entry) error {
		decided, err := s.store(ctx, part)
		if err == nil {
			decisions = append(decisions, decided...)
		}
		return err
	}
	batch.Isolate(entries, storePart, mysqlx.RejectsRow, func(_ *inventory.Entry, cause error) {
		if mysqlx.RejectsRow(cause) {
			problem := "MySQL rejects its row: " + cause.Error()
			decisions = append(decisions, decision{outcome: unstorable, problem: problem})
		} else {
			err = cause
		}
	})
	return decisions, err
}

// store decides and writes a batch in one transaction.
func (s storer) store(ctx context.Context, entries []inventory.Entry) (decisions []decision, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	run := func(write batchWriter) error {
		return mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) (err error) {
			if err := s.guard.Check(ctx, tx); err != nil {
				return err
			}
			saleIDs := slicex.Keys(entries, func(entry inventory.Entry) ident.Voucher { return entry.VoucherID })
			decisions, err = write(ctx, tx, entries, saleIDs)
			return err
		})
	}
	if !s.dryRun {
		err := run(s.writeAsNew)
		if !errors.Is(err, errNotAllAccepted) && !mysqlx.IsDuplicate(err) {
			return decisions, err
		}
	}
	err = run(s.judgeAndWrite)
	return decisions, err
}

type batchWriter func(context.Context, *sqlx.Tx, []inventory.Entry, []ident.Voucher) ([]decision, error)

// writeAsNew is for a batch of new orders that all get a unit, which nearly every batch is. It leaves it to the unique
// keys to object. It locks the sales only after the inserts, so that several batches of one sale can insert at once.
func (s storer) writeAsNew(
	ctx context.Context, tx *sqlx.Tx, entries []inventory.Entry, saleIDs []ident.Voucher,
) ([]decision, error) {
	rows, err := inventory.SalesByID(ctx, tx, saleIDs)
	if err != nil {
		return nil, err
	}
	batchJudge := judge{sales: map[ident.Voucher]inventory.SaleRow{}, ignoreEpochs: s.late || s.deadLetters}
	for _, row := range rows {
		batchJudge.sales[row.ID] = row
	}
	decisions := batchJudge.decideAll(entries)
	if slices.ContainsFunc(decisions, func(d decision) bool { return d.outcome != accepted }) {
		return nil, errNotAllAccepted
	}
	writes, err := s.gatherWrites(ctx, tx, entries, decisions, batchJudge)
	if err != nil {
		return nil, err
	}
	if err := writes.orders.Insert(ctx, tx); err != nil {
		return nil, err
	}

	locked, err := inventory.LockSales(ctx, tx, saleIDs)
	if err != nil {
		return nil, err
	}
	for _, before := range rows {
		now := locked[before.ID]
		if now.Stock < writes.taken[before.ID] || now.Epoch != before.Epoch || now.LimitPerUser != before.LimitPerUser ||
			now.PayWithinSeconds != before.PayWithinSeconds || now.HasWaitingList != before.HasWaitingList {
			return nil, errNotAllAccepted
		}
	}
	return decisions, writes.finish(ctx, tx)
}

// judgeAndWrite is for any batch. It decides with the sales locked, and against the stored orders.
func (s storer) judgeAndWrite(
	ctx context.Context, tx *sqlx.Tx, entries []inventory.Entry, saleIDs []ident.Voucher,
) ([]decision, error) {
	sales, err := inventory.LockSales(ctx, tx, saleIDs)
	if err != nil {
		return nil, err
	}
	existing, err := readExistingOrders(ctx, tx, entries)
	if err != nil {
		return nil, err
	}
	batchJudge := judge{sales: sales, existing: existing, ignoreEpochs: s.late || s.deadLetters}
	decisions := batchJudge.decideAll(entries)
	if s.dryRun {
		return decisions, nil
	}
	writes, err := s.gatherWrites(ctx, tx, entries, decisions, batchJudge)
	if err != nil {
		return nil, err
	}
	if err := writes.orders.Insert(ctx, tx); err != nil {
		return nil, err
	}
	return decisions, writes.finish(ctx, tx)
}

func (s storer) gatherWrites(
	ctx context.Context, tx *sqlx.Tx, entries []inventory.Entry, decisions []decision, by judge,
) (*batchWrites, error) {
	writes := &batchWrites{taken: by.taken, leftWaitingList: map[ident.Voucher][]ident.User{}}
	if len(by.sales) == 0 {
		return writes, nil
	}
	vouchers, err := voucher.Summaries(ctx, tx, slices.Collect(maps.Keys(by.sales)))
	if err != nil {
		return nil, err
	}
	for i, entry := range entries {
		sale := by.sales[entry.VoucherID]
		writes.add(entry, decisions[i], sale, vouchers[entry.VoucherID].Free)
		unknownToRedis := s.deadLetters || (s.late && entry.Epoch != sale.Epoch)
		if unknownToRedis && decisions[i].outcome == accepted {
			writes.toReload = append(writes.toReload, entry.VoucherID)
		}
	}
	return writes, nil
}

func readExistingOrders(ctx context.Context, tx *sqlx.Tx, entries []inventory.Entry) (*existingOrders, error) {
	ids := slicex.Map(entries, func(entry inventory.Entry) ident.Order { return entry.OrderID })
	byID, err := order.StoredReservations(ctx, tx, ids)
	if err != nil {
		return nil, err
	}
	var unstored []inventory.Reservation
	for _, entry := range entries {
		if _, stored := byID[entry.OrderID]; !stored {
			unstored = append(unstored, entry.Reservation)
		}
	}
	holders, err := order.LiveOrdersOf(ctx, tx, unstored)
	return &existingOrders{byID: byID, holders: holders}, err
}
