package purchase

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

var finishedSaleLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 500 * time.Millisecond, Timeout: time.Second}

// finishedSales answers purchases from sales that Redis no longer holds. Late buyers share their queries.
type finishedSales struct {
	db        *sqlx.DB
	directory *sale.Directory
	attempts  *batch.Batcher[attempt]
}

func newFinishedSales(db *sqlx.DB, directory *sale.Directory) *finishedSales {
	f := &finishedSales{db: db, directory: directory}
	f.attempts = batch.New(finishedSaleLimits, f.answerAll)
	return f
}

// answer gives a repeated request its first answer, tells a buyer who holds the unit its order, and anyone else that
// the sale has ended. If another API has just reopened the sale, the refusal is inventory.ErrNotLoaded.
func (f *finishedSales) answer(a attempt) (attempt, error) {
	answered, err := f.attempts.Do(a)
	switch {
	case err == nil:
		return answered, nil
	case a.RequestKey != 0:
		return a, fmt.Errorf("%w: %w", fault.ErrBusy, err)
	}
	a.refusal = inventory.ErrSaleEnded // That much is known without MySQL.
	return a, nil
}

func (f *finishedSales) answerAll(ctx context.Context, attempts []attempt) error {
	wanted := slicex.Map(attempts, func(a attempt) inventory.Reservation { return a.Reservation })
	if err := f.directory.Reread(ctx, slicex.Keys(wanted, inventory.VoucherOf)); err != nil {
		return err
	}
	held, err := order.LiveOrdersOf(ctx, f.db, wanted)
	if err != nil {
		return err
	}
	won, err := f.earlierWins(ctx, attempts)
	for i := range attempts {
		a := &attempts[i]
		current, _ := f.directory.Known(a.VoucherID)
		earlier, isRepeat := won[request{a.UserID, a.RequestKey}]
		switch {
		case isRepeat && earlier.UnitOfBuyer() == a.UnitOfBuyer():
			a.OrderID = earlier.OrderID
		case isRepeat:
			a.refusal = idempotency.ErrKeyReused
		case held[a.UnitOfBuyer()] != 0:
			a.refusal = inventory.AlreadyBought(held[a.UnitOfBuyer()])
		case wantsFurtherUnit(a) && a.Unit.Number() > current.LimitPerUser:
			a.refusal = inventory.AboveLimit(current.LimitPerUser)
		case current.Phase != inventory.Finished:
			a.refusal = inventory.ErrNotLoaded
		default:
			a.refusal = inventory.ErrSaleEnded
		}
	}
	return err
}

// request is one buyer's use of an idempotency key.
type request struct {
	userID ident.User
	key    inventory.RequestKey
}

func (f *finishedSales) earlierWins(
	ctx context.Context, attempts []attempt,
) (map[request]inventory.Reservation, error) {
	keyed := slicex.Map(attempts, func(a attempt) inventory.Win { return a.Win })
	keyed = slices.DeleteFunc(keyed, func(w inventory.Win) bool { return w.RequestKey == 0 })
	wins, err := order.WinsWithKeys(ctx, f.db, keyed)
	byRequest := map[request]inventory.Reservation{}
	for _, win := range wins {
		byRequest[request{win.UserID, win.RequestKey}] = win.Reservation
	}
	return byRequest, err
}
