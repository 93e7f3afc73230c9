package payment

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

// The values of tb_payment.state.
const (
	open      = "open"
	closed    = "closed"
	paid      = "paid"
	refunding = "refunding"
	refunded  = "refunded"
)

// Payment is a row of tb_payment.
type Payment struct {
	ID       string      `db:"id"`
	OrderID  ident.Order `db:"order_id"`
	Provider string      `db:"provider"`
	Amount   int64       `db:"amount"`
	State    string      `db:"state"`
	Session  string      `db:"session"`
	// ExpiresAt is Opened.ExpiresAt.
	ExpiresAt time.Time `db:"expire_time"`
	// KeepsOrder is set while the order must not expire, because the provider has yet to say that nothing was paid.
	KeepsOrder bool `db:"keeps_order"`

	Charge string       `db:"charge"`
	PaidAt sql.NullTime `db:"pay_time"`
	// Unwanted marks money that pays for no order, such as money that came too late. It is owed back.
	Unwanted bool `db:"unwanted"`
	// BegunOutside marks a refund or a dispute that began at the provider. Snapup follows it, and makes no refund itself.
	BegunOutside bool `db:"begun_outside"`
	// Disputed and Returned are as the provider last gave them in a Standing.
	Disputed bool  `db:"disputed"`
	Returned int64 `db:"returned"`
	// ReferenceList is References with spaces between.
	ReferenceList string `db:"reference_list"`
	// RefundRound rises with each refund that failed, so that the next one is a new request to the provider.
	RefundRound int `db:"refund_round"`

	// Checks counts how often the provider was asked about the payment since it last changed.
	Checks int `db:"checks"`
	// Version rises with each change and each asking. It tells a provider's answer that has been overtaken.
	Version int64 `db:"version"`
	// SavedReturned is Returned as the row has it.
	SavedReturned int64 `db:"saved_returned"`
	// These are as the feed has them.
	AnnouncedState    string `db:"announced_state"`
	AnnouncedRound    int    `db:"announced_round"`
	AnnouncedDisputed bool   `db:"announced_disputed"`
}

// References lists the refunds and disputes that notifications have named.
func (p Payment) References() []string { return strings.Fields(p.ReferenceList) }

func (p Payment) isCharged() bool { return p.State != open && p.State != closed }

const selectPayments = `
	SELECT id, order_id, provider, amount, state, session, expire_time, keeps_order, charge, pay_time, unwanted,
		begun_outside, disputed, returned, reference_list, refund_round, checks, version, returned AS saved_returned,
		state AS announced_state, refund_round AS announced_round, disputed AS announced_disputed
	FROM tb_payment `

// The pauses after which the provider is next asked about a payment.
const (
	askNow   time.Duration = 0
	askNever time.Duration = -1
	askDaily               = 24 * time.Hour
	// askAsPlanned leaves the time as it is, so that the pauses go on growing.
	askAsPlanned time.Duration = -2
)

func find(ctx context.Context, db sqlx.QueryerContext, condition string, args ...any) (p Payment, err error) {
	err = sqlx.GetContext(ctx, db, &p, selectPayments+`WHERE `+condition, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return p, errNotFound
	}
	return p, err
}

// findAt finds a payment by its id, provided that it was made at this provider.
func (s *Service) findAt(ctx context.Context, provider, id string) (Payment, error) {
	return find(ctx, s.db, `id = ? AND provider = ?`, id, provider)
}

// paymentWork is an order.Work that is also given one of the order's payments.
type paymentWork func(context.Context, *order.Locked, *Payment) error

// changePayment runs work on a payment while its order is locked. That lock guards every change of a payment's state.
// change says how the order is locked; its order and its work are filled in here.
func (s *Service) changePayment(ctx context.Context, change order.Change, known Payment, work paymentWork) error {
	change.OrderID = known.OrderID
	change.Work = func(ctx context.Context, o *order.Locked) error {
		p, err := find(ctx, o.Reader, `id = ? FOR UPDATE`, known.ID)
		if err != nil {
			return err
		}
		return work(ctx, o, &p)
	}
	return s.orders.Changer.Do(ctx, change)
}

// save writes a payment whose order is locked, and says when the provider is next to be asked about it.
func save(o *order.Locked, p *Payment, askIn time.Duration) {
	announce(o, p)
	p.Version++
	if p.Returned != p.SavedReturned {
		o.Write(`INSERT INTO tb_payment_return (payment_id, order_id, amount, unwanted, return_time) VALUES (?, ?, ?, ?, NOW(3))`,
			p.ID, p.OrderID, p.Returned-p.SavedReturned, p.Unwanted)
		p.SavedReturned = p.Returned
	}
	// refund_time comes before returned, because MySQL's assignments see the values of those before them.
	o.Write(`
		UPDATE tb_payment SET state = ?, keeps_order = ?, amount = ?, charge = ?, pay_time = ?, unwanted = ?,
			begun_outside = ?, disputed = ?, refund_time = IF(? = 0, NULL, IF(? > returned, NOW(3), refund_time)),
			returned = ?, reference_list = ?, refund_round = ?, version = version + 1, checks = IF(?, checks, 0),
			due_time = IF(?, due_time, IF(?, NULL, NOW(3) + INTERVAL ? SECOND))
		WHERE id = ?`,
		p.State, p.KeepsOrder, p.Amount, p.Charge, p.PaidAt, p.Unwanted,
		p.BegunOutside, p.Disputed, p.Returned, p.Returned,
		p.Returned, p.ReferenceList, p.RefundRound, askIn == askAsPlanned,
		askIn == askAsPlanned, askIn == askNever, int(askIn.Seconds()), p.ID)
}
