// Package actions carries out what buyers and staff ask to have done to an order. It checks who may do it, gives a
// queued order its row first, and then takes the order through the state machine.
package actions

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/order/lookup"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
)

// Service acts on orders.
type Service struct {
	DB *sqlx.DB
	// Redis holds the quotas.
	Redis    redis.UniversalClient
	OrderIDs *orderid.Generator
	Finder   *lookup.Finder
	Changer  *order.Changer
	Queued   QueuedStorer
	Money    MoneyKeeper
}

// MoneyKeeper sees to it that no order is used whose money has gone back. Package payment has it.
type MoneyKeeper interface {
	// BeforeRedeeming brings an order up to date with its provider. It is called before the order is locked.
	BeforeRedeeming(ctx context.Context, id ident.Order) error
	// CheckMoneyKept refuses to undo the redemption of an order whose money has left.
	CheckMoneyKept(ctx context.Context, o *order.Locked) error
}

var storingLimits = batch.Limits{Size: 1000, Queued: 4, Wait: 3 * time.Second, Timeout: 7 * time.Second}

// QueuedStorer stores the orders that people act on before the workers have reached them.
type QueuedStorer struct {
	batches *batch.Batcher[inventory.Entry]
}

// NewQueuedStorer makes a QueuedStorer. Orders that arrive together share one transaction.
func NewQueuedStorer(store ingest.Store) QueuedStorer {
	return QueuedStorer{batch.New(storingLimits, func(ctx context.Context, entries []inventory.Entry) error {
		_, err := store.Fenced(ctx, entries)
		return err
	})}
}

// ensureStored gives a buyer's order its row now if it is still queued, so that it can be changed like any other.
// It fails with order.ErrNotFound if the order is not theirs.
func (s Service) ensureStored(ctx context.Context, userID ident.User, id ident.Order) error {
	if entry := s.Finder.FindInRedis(userID, id); entry != nil {
		_, err := s.Queued.batches.Do(*entry)
		return err
	}
	// Only a full lookup may deny an order.
	found, err := s.Finder.Get(ctx, userID, id)
	switch {
	case errors.Is(err, order.ErrNotFound):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", fault.ErrBusy, err)
	case found.State == inventory.Queued: // It has arrived just now.
		return fault.ErrBusy
	}
	return nil
}

// Cancel gives up a buyer's unpaid order, even while it is queued.
func (s Service) Cancel(ctx context.Context, userID ident.User, id ident.Order) (order.Order, error) {
	return s.EndAsBuyer(ctx, userID, id, func(_ context.Context, o *order.Locked) error {
		return o.Apply(order.Step{Event: order.EventCancelled, By: order.Buyer})
	})
}

// EndAsBuyer runs work, which may end the order, once on one of a buyer's own orders. It returns the order afterwards.
func (s Service) EndAsBuyer(
	ctx context.Context, userID ident.User, id ident.Order, work order.Work,
) (order.Order, error) {
	change := order.Change{OrderID: id, BuyerID: userID, MayEnd: true, Once: true, Work: work}
	if err := s.ChangeAsBuyer(ctx, change); err != nil {
		return order.Order{}, err
	}
	return s.Finder.Get(ctx, userID, id)
}

// ChangeAsBuyer makes a change to an order of change.BuyerID, even while it is queued.
func (s Service) ChangeAsBuyer(ctx context.Context, change order.Change) error {
	// Most orders have their row by the time that their buyer acts, so Redis is asked only if this one has none.
	if err := s.Changer.Do(ctx, change); !errors.Is(err, order.ErrNotFound) {
		return err
	}
	if err := s.ensureStored(ctx, change.BuyerID, change.OrderID); err != nil {
		return err
	}
	return s.Changer.Do(ctx, change)
}
