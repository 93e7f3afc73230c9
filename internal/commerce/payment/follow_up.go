package payment

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/mysqlx"
)

const (
	followEvery     = 250 * time.Millisecond
	followBatchSize = 200
	// followAtOnce is for each provider. At the usual fifth of a second a call, it stays below their rate limits.
	followAtOnce  = 16
	followTimeout = 20 * time.Second
	// The pause before the provider is asked about a payment again starts at firstPause, and doubles each time.
	firstPause   = 2 * time.Second
	longestPause = time.Hour
	// An order waits for this many attempts to close its checkout, which take about eight minutes.
	checksBeforeExpiry = 8
)

// followUpDue asks a provider about each of its payments whose time has come.
func (s *Service) followUpDue(ctx context.Context, provider Provider) error {
	for {
		var due []Payment
		// An open checkout is about to be closed, so it waits for this program's clock as well as MySQL's.
		// For any other payment, the time only says when to ask.
		err := s.db.SelectContext(ctx, &due, selectPayments+`FORCE INDEX (by_due_time)
			WHERE due_time <= NOW(3) AND (state <> ? OR due_time <= ?) AND provider = ? ORDER BY due_time LIMIT ?`,
			open, time.Now(), provider.Name(), followBatchSize)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := s.orders.Changer.CheckDatabase(ctx); err != nil {
			return err
		}
		var following errgroup.Group
		following.SetLimit(followAtOnce)
		for _, p := range due {
			following.Go(func() error { return s.followUp(ctx, provider, p) })
		}
		if err := following.Wait(); err != nil || len(due) < followBatchSize {
			return err
		}
	}
}

// followUp asks the provider about one payment. It first moves the payment's due time on, which claims it: other APIs
// then leave it alone, and if this one crashes, the payment simply comes up again later.
func (s *Service) followUp(ctx context.Context, provider Provider, p Payment) error {
	pause := min(firstPause<<min(p.Checks, 16), longestPause)
	claimed, err := mysqlx.Update(ctx, s.db, `
		UPDATE tb_payment SET checks = checks + 1, version = version + 1, due_time = NOW(3) + INTERVAL ? SECOND
		WHERE id = ? AND version = ?`, pause.Seconds(), p.ID, p.Version)
	if err != nil || claimed == 0 {
		return err
	}
	p.Version++
	follow := s.closeCheckout
	if p.isCharged() {
		follow = s.followCharge
	}
	asking, cancel := context.WithTimeout(ctx, followTimeout)
	defer cancel()
	if err := follow(asking, provider, p); err != nil && ctx.Err() == nil {
		s.log.Warn().Err(err).Str("payment", p.ID).Int64("order", int64(p.OrderID)).Str("state", p.State).
			Stringer("nextTryIn", pause).Msg("a payment could not be followed up")
	}
	return nil
}

// closeCheckout ends a checkout whose time is up, or whose order has ended. If it turns out to be paid, so is the order.
func (s *Service) closeCheckout(ctx context.Context, provider Provider, p Payment) error {
	if p.KeepsOrder && p.Checks >= checksBeforeExpiry {
		if err := s.stopWaitingFor(ctx, p); err != nil {
			return err
		}
	}
	receipt, err := provider.Close(ctx, p)
	if err := s.observed(provider, err); err != nil {
		return err
	}
	if receipt.Progress == pending && !receipt.IsUnderWay && p.KeepsOrder {
		return s.stopWaitingFor(ctx, p) // Nothing was paid in time, though the checkout cannot be closed yet.
	}
	return s.recordReceipt(ctx, p, receipt)
}

// stopWaitingFor lets the order of a checkout that is still open expire. Money that comes after all is given back.
func (s *Service) stopWaitingFor(ctx context.Context, known Payment) error {
	return s.changePayment(ctx, order.Change{}, known, func(ctx context.Context, o *order.Locked, p *Payment) error {
		return letOrderExpire(ctx, o, p, askAsPlanned)
	})
}

// freeForgottenOrders lets the orders expire whose checkouts no API has asked about for ten minutes, because their
// provider has been turned off.
func (s *Service) freeForgottenOrders(ctx context.Context) error {
	var forgotten []Payment
	err := s.db.SelectContext(ctx, &forgotten, selectPayments+`FORCE INDEX (by_due_time)
		WHERE due_time < LEAST(NOW(3), CAST(? AS DATETIME(3))) - INTERVAL 10 MINUTE AND keeps_order`, time.Now())
	for _, p := range forgotten {
		if err == nil && s.Providers.named(p.Provider) == nil {
			err = s.stopWaitingFor(ctx, p)
		}
	}
	return err
}
