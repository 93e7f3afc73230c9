package payment

import (
	"cmp"
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// Restate makes a restored database agree with the provider on one checkout, whose order must have a row. It moves no
// money: what is owed is marked as such, and given back by Run. A repeat changes nothing more.
//
// orderLivedOn says that the order is known not to have ended. A refund was then one of money that it did not take.
func (s *Service) Restate(ctx context.Context, t Trace, orderLivedOn bool) error {
	known, err := s.insertIfLost(ctx, t)
	if err != nil || t.Progress == pending {
		return err
	}
	change := order.Change{MayEnd: t.IsRefunded()}
	return s.changePayment(ctx, change, known, func(ctx context.Context, o *order.Locked, p *Payment) error {
		p.addReferences(t.references...)
		if err := takeReceipt(ctx, o, p, t.Receipt, orderLivedOn && t.IsRefunded()); err != nil {
			return err
		}
		if t.IsRefunded() {
			return takeStanding(ctx, o, p, t.standing, Refund{})
		}
		if len(t.references) > 0 {
			save(o, p, askNow) // A refund has failed, or was for a part. Run finds out where that leaves the payment.
		}
		return nil
	})
}

// adopt gives a row to a checkout that was opened after the backup of a restored database, and that the provider had
// not listed yet at the reconcile. If its order is lost too, that is stored as lost, so the money goes back.
func (s *Service) adopt(ctx context.Context, t Trace) (Payment, error) {
	t.OrderID = cmp.Or(t.OrderID, s.storefront.orderOf(t.PaymentID))
	if !s.isOwn(t) {
		return Payment{}, errNotFound
	}
	if err := s.orders.Changer.CheckDatabase(ctx); err != nil {
		return Payment{}, err
	}
	if err := order.InsertLost(ctx, s.db, []inventory.Reservation{t.Reservation}); err != nil {
		return Payment{}, err
	}
	return s.insertIfLost(ctx, t)
}

// insertIfLost returns the payment of a checkout. One that it has to insert is open, and is closed when it would have
// expired.
func (s *Service) insertIfLost(ctx context.Context, t Trace) (Payment, error) {
	err := mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO tb_payment (id, order_id, provider, amount, session, url, due_time)
			VALUES (?, ?, ?, ?, ?, '', NOW(3) + INTERVAL ? SECOND)`,
			t.PaymentID, t.OrderID, t.provider, t.price, t.Session, checkoutLife.Seconds())
		if err != nil {
			return err
		}
		stored, err := order.StoredReservations(ctx, tx, []ident.Order{t.OrderID})
		if err != nil {
			return err
		}
		created := Payment{ID: t.PaymentID, Provider: t.provider, Amount: t.price}
		return event.Record(ctx, tx, created.creationForFeed(stored[t.OrderID].Reservation)...)
	})
	if err != nil && !mysqlx.IsDuplicate(err) {
		return Payment{}, err
	}
	return s.findAt(ctx, t.provider, t.PaymentID)
}

// Debt is money that is still to be given back.
type Debt struct {
	OrderID ident.Order `db:"order_id" json:"orderId,string"`
	Charge  string      `db:"charge" json:"charge"`
	Amount  int64       `db:"amount" json:"amount"`
}

// Debts lists the payments that are being refunded.
func (s *Service) Debts(ctx context.Context) (debts []Debt, err error) {
	err = s.db.SelectContext(ctx, &debts,
		`SELECT order_id, charge, amount FROM tb_payment WHERE state = ? ORDER BY order_id`, refunding)
	return debts, err
}

// PaidOnline reports which of the orders have a payment at a provider that is not refunded yet.
func (s *Service) PaidOnline(ctx context.Context, ids []ident.Order) (map[ident.Order]bool, error) {
	isPaid := map[ident.Order]bool{}
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		var found []ident.Order
		err := mysqlx.SelectIn(ctx, s.db, &found, `
			SELECT order_id FROM tb_payment WHERE order_id IN (?) AND state IN (?) AND provider <> ? AND NOT unwanted`,
			chunk, []string{paid, refunding}, Demo{}.Name())
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			isPaid[id] = true
		}
	}
	return isPaid, nil
}
