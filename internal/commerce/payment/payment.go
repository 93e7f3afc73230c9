package payment

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/quota"
)

const (
	// checkoutLife is just above the 30 minutes that Stripe allows at least.
	checkoutLife = 35 * time.Minute
	// checkoutReuse leaves a buyer who is sent to an earlier checkout time to finish it.
	checkoutReuse      = 30 * time.Minute
	checkoutsPerMinute = 60
)

// The events of money that pays for no order.
const (
	eventUnwanted order.Event = "payment_unwanted"
	eventReturned order.Event = "payment_returned"
)

var (
	errNotFound   = fault.New(fault.NotFound, "支付单不存在", "There is no such payment")
	errNoProvider = fault.New(fault.NotConfigured, "未开通在线支付（--stripe-secret-key），请到店付款",
		"Paying online is not set up (--stripe-secret-key); pay at the shop's counter")
	errProviderDown = fault.New(fault.Busy, "支付服务暂时不可用，请稍后再试", "The payment provider cannot take this payment just now; try again shortly")
)

// Service connects orders to the provider.
type Service struct {
	db       *sqlx.DB
	orders   order.Book
	provider Provider
	log      zerolog.Logger
}

// New makes the Service. With a nil provider, orders are paid and refunded at the counter only.
func New(orders order.Book, provider Provider, log zerolog.Logger) *Service {
	return &Service{db: orders.DB, orders: orders, provider: provider, log: log}
}

// Started is where a buyer goes to pay.
type Started struct {
	State order.State `json:"state" enum:"unpaid,paid"`
	URL   string      `json:"url,omitempty" doc:"Send the browser here. A free voucher has none."`
}

// Start opens a checkout for a buyer's order, or returns the one that is open.
func (s *Service) Start(ctx context.Context, userID, orderID int64) (Started, error) {
	if err := s.orders.StoreNow(ctx, userID, orderID); err != nil {
		return Started{}, err
	}
	checkout := Checkout{PaymentID: rand.Text(), OrderID: orderID, ExpiresAt: time.Now().Add(checkoutLife)}
	err := s.orders.Change(ctx, orderID, func(o *order.Locked) error {
		switch checkout.Title, checkout.Amount = o.Title, o.PayValue; {
		case o.PayValue > 0:
			return o.State.Allows(order.EventPaid)
		case o.State == order.Paid:
			return nil
		}
		return o.Apply(ctx, order.Step{Event: order.EventPaid, By: order.Buyer(userID), Reason: "free"})
	})
	switch {
	case err != nil:
		return Started{}, err
	case checkout.Amount == 0:
		return Started{State: order.Paid}, nil
	case s.provider == nil:
		return Started{}, errNoProvider
	}
	started := Started{State: order.Unpaid}
	err = s.db.GetContext(ctx, &started.URL, `
		SELECT url FROM tb_payment WHERE order_id = ? AND provider = ? AND state = ? AND create_time > NOW() - INTERVAL ? SECOND LIMIT 1`,
		orderID, s.provider.Name(), open, checkoutReuse.Seconds())
	if errors.Is(err, sql.ErrNoRows) {
		started.URL, err = s.openCheckout(ctx, userID, checkout)
	}
	return started, err
}

// openCheckout asks the provider first: a checkout whose row was never written is one whose address nobody has.
func (s *Service) openCheckout(ctx context.Context, userID int64, c Checkout) (string, error) {
	if err := quota.New(s.orders.Redis, "checkout", checkoutsPerMinute, time.Minute).Spend(ctx, strconv.FormatInt(userID, 10)); err != nil {
		return "", err
	}
	session, url, err := s.provider.Open(ctx, c)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errProviderDown, err)
	}
	_, err = s.db.ExecContext(ctx, `
		INSERT INTO tb_payment (id, order_id, provider, amount, session, url, due_time) VALUES (?, ?, ?, ?, ?, ?, NOW(3) + INTERVAL ? SECOND)`,
		c.PaymentID, c.OrderID, s.provider.Name(), c.Amount, session, url, (checkoutLife + time.Minute).Seconds())
	return url, err
}

// receive takes in a provider's word on a checkout. Hearing it twice, late or out of order changes nothing more.
func (s *Service) receive(ctx context.Context, r Receipt) error {
	if r.Progress == underWay {
		return nil
	}
	return s.change(ctx, s.orders.Change, r.PaymentID, func(o *order.Locked, p *Payment) error {
		switch {
		case p.Session != r.Session:
			return errNotFound
		case p.State != open && p.State != closed:
			return nil
		case r.Progress == failed:
			p.State = closed
			return save(ctx, o, p, never)
		}
		step := order.Step{Event: eventUnwanted, By: order.Provider}
		switch {
		case r.Amount != p.Amount || r.Currency != currency:
			step.Reason = fmt.Sprintf("%d %s arrived, not %d %s", r.Amount, r.Currency, p.Amount, currency)
		case o.State != order.Unpaid:
			step.Reason = "the order was " + o.State.String()
		default:
			p.State, p.Charge = paid, r.Charge
			if err := save(ctx, o, p, never); err != nil {
				return err
			}
			return o.Apply(ctx, order.Step{Event: order.EventPaid, By: order.Provider, Reason: p.Provider})
		}
		p.State, p.Unwanted, p.Charge, p.Amount = refunding, true, r.Charge, r.Amount
		if err := save(ctx, o, p, atOnce); err != nil {
			return err
		}
		return o.Note(ctx, step)
	})
}

type orderLock func(ctx context.Context, orderID int64, work func(*order.Locked) error) error

// change runs work on a payment under its order's lock, which guards every change of a payment's state.
func (s *Service) change(ctx context.Context, lock orderLock, id string, work func(*order.Locked, *Payment) error) error {
	p, err := s.find(ctx, s.db, id)
	if err != nil {
		return err
	}
	return lock(ctx, p.OrderID, func(o *order.Locked) error {
		p, err := s.find(ctx, o.Tx, id)
		if err != nil {
			return err
		}
		return work(o, &p)
	})
}

func (s *Service) find(ctx context.Context, db sqlx.QueryerContext, id string) (p Payment, err error) {
	err = sqlx.GetContext(ctx, db, &p, selectPayments+`WHERE id = ? AND provider = ?`, id, s.provider.Name())
	if errors.Is(err, sql.ErrNoRows) {
		return p, errNotFound
	}
	return p, err
}

// When the provider is next asked about a payment.
const (
	atOnce time.Duration = 0
	never  time.Duration = -1
)

func save(ctx context.Context, o *order.Locked, p *Payment, dueIn time.Duration) error {
	_, err := o.Tx.ExecContext(ctx, `
		UPDATE tb_payment SET state = ?, unwanted = ?, amount = ?, charge = ?, refund_round = ?, checks = 0,
			due_time = IF(?, NULL, NOW(3) + INTERVAL ? SECOND) WHERE id = ?`,
		p.State, p.Unwanted, p.Amount, p.Charge, p.RefundRound, dueIn == never, int(dueIn.Seconds()), p.ID)
	return err
}
