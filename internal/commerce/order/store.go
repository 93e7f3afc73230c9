package order

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/mysqlx"
)

// storing says how a batch is stored. The zero value is the workers' way.
type storing struct {
	dryRun bool
	// fromDead is for dead letters, which Redis's stock may no longer count.
	fromDead bool
}

// store decides and writes a batch in one transaction. Storing a ticket again changes nothing.
func store(ctx context.Context, db *sqlx.DB, tickets []Ticket, how storing) (verdicts []verdict, err error) {
	if len(tickets) == 0 {
		return nil, nil
	}
	attempt := func(lookFirst bool) error {
		return mysqlx.InTx(ctx, db, func(tx *sqlx.Tx) error {
			shelves, err := lockShelves(ctx, tx, tickets)
			if err != nil {
				return err
			}
			var known *precedents
			if lookFirst {
				if known, err = readPrecedents(ctx, tx, tickets); err != nil {
					return err
				}
			}
			verdicts = make([]verdict, len(tickets))
			for i, t := range tickets {
				if verdicts[i] = judge(t, shelves[t.VoucherID], known, how); verdicts[i].fate != accepted && !lookFirst {
					return errNotAllNew
				}
			}
			if how.dryRun {
				return nil
			}
			return write(ctx, tx, tickets, verdicts, shelves, how)
		})
	}
	// Nearly every batch is all new, and the unique keys say so if it is not.
	if err = attempt(how.dryRun); errors.Is(err, errNotAllNew) || mysqlx.IsDuplicate(err) {
		err = attempt(true)
	}
	return verdicts, err
}

// storeOrSetAside is store for a batch that must not be held up by a ticket which MySQL will never take,
// such as one that breaks a key of the operator's own. It finds those by halving.
func storeOrSetAside(ctx context.Context, db *sqlx.DB, tickets []Ticket, how storing) ([]verdict, error) {
	verdicts, err := store(ctx, db, tickets, how)
	switch {
	case !mysqlx.RejectsRow(err):
		return verdicts, err
	case len(tickets) == 1:
		return []verdict{{fate: unstorable, reason: "MySQL rejects its row: " + err.Error()}}, nil
	}
	first, err := storeOrSetAside(ctx, db, tickets[:len(tickets)/2], how)
	if err != nil {
		return nil, err
	}
	second, err := storeOrSetAside(ctx, db, tickets[len(tickets)/2:], how)
	return append(first, second...), err
}

var errNotAllNew = errors.New("the batch needs a closer look")

func write(ctx context.Context, tx *sqlx.Tx, tickets []Ticket, verdicts []verdict, shelves map[int64]*shelf, how storing) error {
	unpaid := rowList{head: `INSERT INTO tb_voucher_order (id, user_id, voucher_id, create_time) VALUES `}
	others := rowList{head: `INSERT INTO tb_voucher_order (id, user_id, voucher_id, create_time, status, live, reason, pay_time) VALUES `}
	deadlines := rowList{head: `INSERT INTO tb_order_deadline (order_id, pay_by) VALUES `}
	served := map[int64][]int64{}
	var ended []sale.Unit
	var disagreeing []int64
	for i, t := range tickets {
		from, v := shelves[t.VoucherID], verdicts[i]
		switch {
		case v.ended:
			ended = append(ended, t.Unit) // a resent batch may have given Redis this order again
		case v.fate == refused:
			others.addOrder(t, fmt.Sprintf(",%d,NULL,'%s',NULL", Refused, v.reason))
		case v.fate == accepted && from.Free:
			others.addOrder(t, fmt.Sprintf(",%d,1,NULL,NOW()", Paid))
		case v.fate == accepted:
			unpaid.addOrder(t, "")
			if from.PayWithinSeconds > 0 {
				// The time to pay starts now, since nobody can pay while MySQL is down.
				deadlines.add(fmt.Sprintf("(%d,NOW(3) + INTERVAL %d SECOND)", t.OrderID, from.PayWithinSeconds))
			}
		}
		if v.fate == accepted && from.HasWaitingList {
			served[t.VoucherID] = append(served[t.VoucherID], t.UserID)
		}
		if v.fate == refused || (v.fate == accepted && how.fromDead) {
			disagreeing = append(disagreeing, t.VoucherID)
		}
	}
	for _, rows := range []*rowList{&unpaid, &others, &deadlines} {
		if err := rows.insert(ctx, tx); err != nil {
			return err
		}
	}
	for voucherID, userIDs := range served {
		if err := sale.EraseWaiting(ctx, tx, voucherID, userIDs); err != nil {
			return err
		}
	}
	if err := sale.QueueRelease(ctx, tx, ended); err != nil {
		return err
	}
	if err := sale.RequestReload(ctx, tx, disagreeing...); err != nil {
		return err
	}
	return lowerStock(ctx, tx, shelves)
}

// lowerStock is guarded in SQL too, although the rows are locked. Sales that lose the same amount share a statement.
func lowerStock(ctx context.Context, tx *sqlx.Tx, shelves map[int64]*shelf) error {
	byAmount := map[int64][]int64{}
	for id, from := range shelves {
		if from != nil && from.taken > 0 {
			byAmount[from.taken] = append(byAmount[from.taken], id)
		}
	}
	for amount, ids := range byAmount {
		result, err := mysqlx.ExecIn(ctx, tx, `UPDATE tb_seckill_voucher SET stock = stock - ? WHERE voucher_id IN (?) AND stock >= ?`, amount, ids, amount)
		if err != nil {
			return err
		}
		if lowered, _ := result.RowsAffected(); lowered != int64(len(ids)) {
			return fmt.Errorf("the stock of one of the sales %v changed under its lock", ids)
		}
	}
	return nil
}

// rowList builds one INSERT of many rows. It takes only numbers and the program's own constants.
type rowList struct {
	head string
	text []byte

	second    int64
	timestamp string
}

func (r *rowList) add(row string) { r.text = append(r.next(), row...) }

func (r *rowList) next() []byte {
	if r.text == nil {
		return []byte(r.head)
	}
	return append(r.text, ',')
}

func (r *rowList) addOrder(t Ticket, moreValues string) {
	if t.At.Unix() != r.second || r.timestamp == "" {
		r.second, r.timestamp = t.At.Unix(), plausible(t.At).UTC().Format(",20060102150405") // a number parses faster than text
	}
	text := strconv.AppendInt(append(r.next(), '('), t.OrderID, 10)
	text = strconv.AppendInt(append(text, ','), t.UserID, 10)
	text = strconv.AppendInt(append(text, ','), t.VoucherID, 10)
	r.text = append(append(append(text, r.timestamp...), moreValues...), ')')
}

// plausible keeps an entry with a made-up time from failing its whole batch for ever.
func plausible(at time.Time) time.Time {
	if now := time.Now(); at.Year() < 2000 || at.After(now.Add(time.Hour)) {
		return now
	}
	return at
}

func (r *rowList) insert(ctx context.Context, tx *sqlx.Tx) error {
	if r.text == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, string(r.text))
	return err
}
