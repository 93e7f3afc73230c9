package order

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/slicex"
)

// changeQueues is the number of queues that the vouchers are spread over, so that a batch which waits for one sale's
// lock does not hold up all other sales.
const changeQueues = 4

// changeLimits let a batch wait out the 5 s for which a frozen program can keep a lock.
var changeLimits = batch.Limits{Size: 500, Queued: 8, Wait: 3 * time.Second, Timeout: 7 * time.Second}

// Work decides what happens to a locked order. It may run more than once. If it fails, none of its writes are made.
// It must use the context that it is given, because other requests share its transaction.
type Work func(ctx context.Context, o *Locked) error

// Change is something to be done to one stored order.
type Change struct {
	OrderID ident.Order
	// BuyerID is the person who must own the order, or 0 if anyone may.
	BuyerID ident.User
	// MayEnd allows Work to cancel or refund the order. The order's sale is then locked too, so the change competes
	// with the workers that are storing that sale's orders.
	MayEnd bool
	// Once ties the change to the request's idempotency key, so that a repeat of the request skips it.
	Once bool
	Work Work
}

// Changer changes stored orders under their locks. Changes that arrive together share one transaction.
type Changer struct {
	// OnNoLongerUnpaid, if set, is called within the transaction with the orders that have just been paid or cancelled.
	OnNoLongerUnpaid func(ctx context.Context, tx *sqlx.Tx, ids []ident.Order) error

	db       *sqlx.DB
	guard    *deployment.Guard
	releaser *inventory.Releaser

	previews *batch.Batcher[preview]
	// A change that cannot end its order needs no lock on the sale, and so does not queue behind those that do.
	withSales, withoutSales [changeQueues]*batch.Batcher[pendingChange]
}

// NewChanger makes a Changer. releaser may be nil. Another program then puts the returned units on sale.
func NewChanger(db *sqlx.DB, guard *deployment.Guard, releaser *inventory.Releaser) *Changer {
	c := &Changer{db: db, guard: guard, releaser: releaser}
	c.previews = batch.New(changeLimits, c.readPreviews)
	for i := range changeQueues {
		c.withSales[i] = batch.New(changeLimits, c.commitChanges)
		c.withoutSales[i] = batch.New(changeLimits, c.commitChanges)
	}
	return c
}

// CheckDatabase fails if the database has gone back, in which case no change would be made.
func (c *Changer) CheckDatabase(ctx context.Context) error { return c.guard.Check(ctx, c.db) }

// Do makes a change, and returns once it has committed. It fails with ErrNotFound if the order has no row or is
// another buyer's. An unpaid order that is due to expire does so first, even if the change is then refused.
func (c *Changer) Do(ctx context.Context, change Change) error {
	pending := pendingChange{Change: change, abandoned: ctx.Done()}
	if change.Once {
		if idempotency.Changed(ctx) {
			return nil
		}
		pending.run = idempotency.RunOf(ctx)
	}
	var err error
	pending.preview, err = c.previews.Do(preview{OrderID: change.OrderID})
	if err != nil {
		return err
	}
	if !pending.preview.isStored || (change.BuyerID != 0 && change.BuyerID != pending.preview.UserID) {
		return ErrNotFound
	}
	queues := &c.withoutSales
	if pending.needsSale() {
		queues = &c.withSales
	}
	done, err := queues[pending.preview.VoucherID%changeQueues].Do(pending)
	if err != nil {
		return err
	}
	if done.returnedUnit && c.releaser != nil {
		c.releaser.TryNow()
	}
	return done.err
}

// preview is what is read of an order before it is locked. Its sale must be locked first, so that must be known.
type preview struct {
	inventory.Reservation
	TimeToPay
	InCheckout bool `db:"in_checkout"`
	isStored   bool
}

func (p preview) mayExpire() bool { return p.IsLate && !p.InCheckout }

// TimeToPay is an order's deadline, as it was just before the order was locked.
type TimeToPay struct {
	// PayBy is nil if there is none.
	PayBy *time.Time `db:"pay_by"`
	// IsLate is set if it has passed. An order that is in a checkout is then still unpaid.
	IsLate bool `db:"late"`
}

func (c *Changer) readPreviews(ctx context.Context, previews []preview) error {
	var rows []preview
	ids := slicex.Map(previews, func(p preview) ident.Order { return p.OrderID })
	err := c.db.SelectContext(ctx, &rows, `
		SELECT o.id AS order_id, o.voucher_id, o.user_id, d.pay_by,
			COALESCE(`+pastDeadline+`, FALSE) AS late, COALESCE(d.in_checkout, FALSE) AS in_checkout
		FROM tb_voucher_order o FORCE INDEX (PRIMARY) LEFT JOIN tb_order_deadline d ON d.order_id = o.id
		WHERE o.id IN `+mysqlx.List(ids), time.Now())
	byID := make(map[ident.Order]preview, len(rows))
	for _, row := range rows {
		row.isStored = true
		byID[row.OrderID] = row
	}
	for i, id := range ids {
		previews[i] = byID[id]
	}
	return err
}
