package payment

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/order"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/loop"
	"snapup/internal/platform/quota"
)

// These are for each buyer.
const checkoutsPerMinute, checksPerMinute = 60, 60

// The lines that payments add to an order's timeline. They leave its state as it is.
const (
	eventUnwanted     order.Event = "payment_unwanted"
	eventReturned     order.Event = "payment_returned"
	eventDisputed     order.Event = "payment_disputed"
	eventDisputeEnded order.Event = "dispute_ended"
)

var (
	errNotFound     = fault.New(fault.NotFound, "支付单不存在", "There is no such payment")
	errProviderDown = fault.New(fault.Busy, "支付服务暂时不可用，请稍后再试",
		"The payment provider cannot be reached just now; try again shortly")
)

var batchLimits = batch.Limits{Size: 500, Queued: 8, Wait: 2 * time.Second, Timeout: 5 * time.Second}

// Service connects orders to the providers.
type Service struct {
	SetUp
	// Observe hears how each call of a provider has ended.
	Observe func(error)

	db                *sqlx.DB
	orders            actions.Service
	checkouts, checks quota.Quota
	log               zerolog.Logger

	checkoutQueries *batch.Batcher[checkoutQuery]
	newCheckouts    *batch.Batcher[newCheckout]
	moneyQueries    *batch.Batcher[[]OrderWithMoney]
}

// New makes the Service, and has the orders' Changer tell it which checkouts are no longer wanted.
func New(orders actions.Service, setUp SetUp, log zerolog.Logger) *Service {
	s := &Service{
		SetUp: setUp, Observe: func(error) {}, db: orders.DB, orders: orders, log: log,
		checkouts: quota.New(orders.Redis, "checkout", checkoutsPerMinute, time.Minute),
		checks:    quota.New(orders.Redis, "check-payment", checksPerMinute, time.Minute),
	}
	s.checkoutQueries = batch.New(batchLimits, s.findOpenCheckouts)
	s.newCheckouts = batch.New(batchLimits, s.storeCheckouts)
	s.moneyQueries = batch.New(moneyLimits, s.addMoney)
	orders.Changer.OnNoLongerUnpaid = closeCheckoutsSoon
	return s
}

// Run follows payments up and refunds expired vouchers, until ctx ends. Every API runs it.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	// Each provider has a loop of its own, so that one which hangs holds up no other.
	for _, provider := range s.Providers {
		loops.Go(func() {
			loop.Every(ctx, s.log, "following payments at "+provider.Name(), followEvery,
				func(ctx context.Context) error { return s.followUpDue(ctx, provider) })
		})
	}
	loops.Go(func() { loop.Every(ctx, s.log, "freeing forgotten checkouts", time.Minute, s.freeForgottenOrders) })
	loop.Every(ctx, s.log, "refunding expired vouchers", expiredVouchersEvery, s.refundExpiredVouchers)
}

// observed reports how a call of a provider has ended, and returns its error with the provider's name.
func (s *Service) observed(provider Provider, err error) error {
	if err != nil {
		err = fmt.Errorf("%s: %w", provider.Name(), err)
	}
	s.Observe(err)
	return err
}
