package order

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/ident"
)

// RefusalReason says why MySQL turned down an order that Redis had accepted. Its buyer sees it.
type RefusalReason string

// The reasons.
const (
	RefusedSoldOut     RefusalReason = "sold_out"
	RefusedSecondOrder RefusalReason = "already_bought"
	RefusedOverLimit   RefusalReason = "over_limit"
	RefusedTooLate     RefusalReason = "arrived_after_rebuild"
)

// InsertBatch gathers new flash-sale orders, and inserts them with a few statements. It takes no stock.
// The zero value is an empty batch.
//
// Storing speed depends on this type, so it writes its SQL as text. Only numbers and the constants above go into it.
type InsertBatch struct {
	// Unpaid orders, which are nearly all, have statements of their own that leave most columns to their defaults.
	// Even a NULL for the idempotency key costs MySQL several percent.
	unpaid, unpaidWithKey, others valueList
	// furtherUnits are the orders, in any state, for another unit than their buyer's first.
	furtherUnits valueList
	deadlines    []deadline
	// These are for the feed. created includes free.
	created, free []inventory.Reservation
	refused       map[RefusalReason][]inventory.Reservation
	// misdated is for the orders that the course had queued.
	misdated Misdated

	// Neighbouring orders share their second, so its text is kept.
	lastSecond     int64
	lastSecondText string
	lastTime       time.Time
}

type deadline struct {
	orderID ident.Order
	seconds int64
}

// AddUnpaid adds an order that awaits payment. payWithinSeconds is 0 if it never expires.
func (b *InsertBatch) AddUnpaid(entry inventory.Entry, payWithinSeconds int64) {
	b.created = append(b.created, entry.Reservation)
	switch {
	case entry.Unit != inventory.FirstUnit:
		b.addInFull(entry, fmt.Sprintf(",%d,%d,NULL,NULL", inventory.Unpaid, entry.Unit))
	case entry.RequestKey == 0:
		b.addOrder(&b.unpaid, entry, "")
	default:
		b.addOrder(&b.unpaidWithKey, entry, keyValue(entry))
	}
	if payWithinSeconds > 0 {
		b.deadlines = append(b.deadlines, deadline{entry.OrderID, payWithinSeconds})
	}
}

// AddFree adds an order that costs nothing, and so is paid from the start.
func (b *InsertBatch) AddFree(entry inventory.Entry) {
	b.created, b.free = append(b.created, entry.Reservation), append(b.free, entry.Reservation)
	b.addInFull(entry, fmt.Sprintf(",%d,%d,NULL,NOW()", inventory.Paid, entry.Unit.Number()))
}

// AddRefused adds an order that gets no unit.
func (b *InsertBatch) AddRefused(entry inventory.Entry, reason RefusalReason) {
	if b.refused == nil {
		b.refused = map[RefusalReason][]inventory.Reservation{}
	}
	b.refused[reason] = append(b.refused[reason], entry.Reservation)
	b.addInFull(entry, fmt.Sprintf(",%d,NULL,'%s',NULL", inventory.Refused, reason))
}

// addInFull takes the values of status, live, reason and pay_time, each after a comma.
func (b *InsertBatch) addInFull(entry inventory.Entry, stateValues string) {
	if entry.Unit == inventory.FirstUnit {
		b.addOrder(&b.others, entry, keyValue(entry)+stateValues)
	} else {
		b.addOrder(&b.furtherUnits, entry, fmt.Sprintf("%s%s,%d", keyValue(entry), stateValues, entry.Unit))
	}
}

func keyValue(entry inventory.Entry) string {
	if entry.RequestKey == 0 {
		return ",NULL"
	}
	return "," + strconv.FormatInt(int64(entry.RequestKey), 10)
}

// Insert writes the batch. It fails with a duplicate-key error if an order is stored already, or its unit is held.
func (b *InsertBatch) Insert(ctx context.Context, tx *sqlx.Tx) error {
	deadlines, err := b.deadlineValues(ctx, tx)
	if err != nil {
		return err
	}
	const orders = `tb_voucher_order (id, user_id, voucher_id, create_time`
	for _, statement := range []struct {
		into   string
		values valueList
	}{
		{orders + `)`, b.unpaid},
		{orders + `, request_key)`, b.unpaidWithKey},
		{orders + `, request_key, status, live, reason, pay_time)`, b.others},
		{orders + `, request_key, status, live, reason, pay_time, unit)`, b.furtherUnits},
		{`tb_order_deadline (order_id, pay_by)`, deadlines},
	} {
		if len(statement.values) == 0 {
			continue
		}
		query := `INSERT INTO ` + statement.into + ` VALUES ` + string(statement.values)
		if _, err := tx.ExecContext(ctx, query); err != nil {
			return err
		}
	}
	changes := creationForFeed(b.created, b.free)
	for reason, orders := range b.refused {
		changes = append(changes, refusalForFeed(reason, orders)...)
	}
	if err := event.Record(ctx, tx, changes...); err != nil {
		return err
	}
	return b.misdated.save(ctx, tx)
}

// deadlineValues starts the time to pay now and not at the purchase, because nobody can pay while MySQL is down.
// It goes by the later of MySQL's clock and this program's, so that one slow clock cannot shorten that time.
func (b *InsertBatch) deadlineValues(ctx context.Context, tx *sqlx.Tx) (values valueList, err error) {
	if len(b.deadlines) == 0 {
		return nil, nil
	}
	var start time.Time
	if err := tx.GetContext(ctx, &start, `SELECT NOW(3)`); err != nil {
		return nil, err
	}
	if now := time.Now().UTC(); now.After(start) {
		start = now
	}
	for _, d := range b.deadlines {
		values.startRow()
		values = append(strconv.AppendInt(values, int64(d.orderID), 10), ",'"...)
		values = start.Add(time.Duration(d.seconds)*time.Second).AppendFormat(values, "2006-01-02 15:04:05.000")
		values = append(values, "')"...)
	}
	return values, nil
}

// addOrder writes the four columns that every order has. moreValues is empty, or starts with a comma.
func (b *InsertBatch) addOrder(list *valueList, entry inventory.Entry, moreValues string) {
	list.startRow()
	text := *list
	for _, id := range [...]int64{int64(entry.OrderID), int64(entry.UserID), int64(entry.VoucherID)} {
		text = strconv.AppendInt(text, id, 10)
		text = append(text, ',')
	}
	text = append(text, b.timestamp(entry.AcceptedAt)...)
	b.misdated.note(entry.OrderID, b.lastTime)
	text = append(text, moreValues...)
	*list = append(text, ')')
}

// timestamp writes a time as a number, which MySQL parses faster than a quoted text.
func (b *InsertBatch) timestamp(at time.Time) string {
	if at.Unix() != b.lastSecond || b.lastSecondText == "" {
		b.lastSecond, b.lastTime = at.Unix(), plausibleTime(at)
		b.lastSecondText = b.lastTime.UTC().Format("20060102150405")
	}
	return b.lastSecondText
}

// plausibleTime replaces a made-up time with the present, because MySQL would refuse the whole batch for it.
func plausibleTime(at time.Time) time.Time {
	now := time.Now()
	if at.Year() < 2000 || at.After(now.Add(time.Hour)) {
		return now
	}
	return at
}

// valueList is the text that follows VALUES in an INSERT.
type valueList []byte

func (l *valueList) startRow() {
	if len(*l) > 0 {
		*l = append(*l, ',')
	}
	*l = append(*l, '(')
}
