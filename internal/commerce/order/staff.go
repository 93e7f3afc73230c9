package order

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/platform/quota"
)

const (
	maxReasonLength     = 200
	wrongCodesPerMinute = 20
)

// errNoSuchCode is also the answer for another shop's code, which must not be told from a guess.
var errNoSuchCode = fault.New(fault.NotFound, "券码不存在，或不属于本店", "No order of your shops has this code")

// Record is an order as staff see it: with its buyer, and without its code.
type Record struct {
	Order
	Owner
}

// Owner is whose order it is.
type Owner struct {
	UserID   int64  `json:"userId" db:"user_id"`
	NickName string `json:"nickName" db:"nick_name"`
	Phone    string `json:"phone" db:"phone" doc:"Masked."`
}

const ownerColumns = `COALESCE(u.nick_name, '') AS nick_name, COALESCE(u.phone, '') AS phone`

// Records reads stored orders, newest first. The caller checks who may see them.
func (b Book) Records(ctx context.Context, ids ...int64) (records []Record, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = mysqlx.SelectIn(ctx, b.DB, &records, `SELECT `+orderColumns+`, o.user_id, `+ownerColumns+`
		FROM`+orderTables+`LEFT JOIN tb_user u ON u.id = o.user_id WHERE o.id IN (?) ORDER BY o.id DESC`, ids)
	for i := range records {
		records[i].Phone = account.MaskPhone(records[i].Phone)
	}
	return records, err
}

// QueuedRecords is QueuedOf as staff see it.
func (b Book) QueuedRecords(ctx context.Context, userID int64) ([]Record, error) {
	queued, err := b.QueuedOf(ctx, userID)
	if err != nil || len(queued) == 0 {
		return nil, err
	}
	owner := Owner{UserID: userID}
	if err := b.DB.GetContext(ctx, &owner, `SELECT `+ownerColumns+` FROM tb_user u WHERE id = ?`, userID); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	owner.Phone = account.MaskPhone(owner.Phone)
	records := make([]Record, len(queued))
	for i, o := range queued {
		records[i] = Record{o, owner}
	}
	return records, nil
}

// Find returns anybody's order, stored or queued. The caller checks who may see it.
func (b Book) Find(ctx context.Context, id int64) (Record, error) {
	if stored, err := b.stored(ctx, id); !errors.Is(err, ErrNotFound) {
		return stored, err
	}
	userID, err := b.buyerInStreams(ctx, id)
	if err != nil {
		return Record{}, err
	}
	if userID != 0 {
		queued, err := b.QueuedRecords(ctx, userID)
		if err != nil {
			return Record{}, err
		}
		if at := slices.IndexFunc(queued, func(r Record) bool { return r.ID == id }); at >= 0 {
			return queued[at], nil
		}
	}
	// An order that Redis forgot is in no stream until it is handed back, and then not where its id points.
	recovering := b.Sales.CheckRecovered(ctx)
	stored, err := b.stored(ctx, id) // it may have been stored meanwhile
	if errors.Is(err, ErrNotFound) && recovering != nil {
		return stored, recovering
	}
	return stored, err
}

func (b Book) stored(ctx context.Context, id int64) (Record, error) {
	records, err := b.Records(ctx, id)
	if err != nil {
		return Record{}, err
	}
	if len(records) == 0 {
		return Record{}, ErrNotFound
	}
	return records[0], nil
}

// ForStaff gives an order its row if it is still queued, provided that it belongs to one of this person's shops.
func (b Book) ForStaff(ctx context.Context, by account.Staff, id int64) error {
	found, err := b.Find(ctx, id)
	if err != nil {
		return err
	}
	if err := by.MayManage(found.ShopID); err != nil || found.State != Queued {
		return err
	}
	return b.StoreNow(ctx, found.UserID, id)
}

// StaffStep checks the reason that a member of staff typed.
func StaffStep(by account.Staff, event Event, reason string) (Step, error) {
	reason, err := input.Text("reason", reason, 0, maxReasonLength)
	return Step{event, Clerk(int64(by.ID)), reason}, err
}

// Act makes one change to an order on behalf of its shop: taking payment at the counter, cancelling or undoing a redemption.
func (b Book) Act(ctx context.Context, by account.Staff, id int64, event Event, reason string) (Record, error) {
	step, err := StaffStep(by, event, reason)
	if err != nil {
		return Record{}, err
	}
	if err := b.ForStaff(ctx, by, id); err != nil {
		return Record{}, err
	}
	if err := b.change(ctx, id, !machine[event].to.holdsUnit(), func(o *Locked) error { return o.Apply(ctx, step) }); err != nil {
		return Record{}, err
	}
	return b.stored(ctx, id)
}

// Redeem uses up the order that has this code.
func (b Book) Redeem(ctx context.Context, by account.Staff, typed string) (Record, error) {
	code, err := parseCode(typed)
	if err != nil {
		return Record{}, err
	}
	guesses, guesser := quota.New(b.Redis, "redeem", wrongCodesPerMinute, time.Minute), strconv.FormatInt(int64(by.ID), 10)
	if err := guesses.Check(ctx, guesser); err != nil {
		return Record{}, err
	}
	var ids []int64
	if err := b.DB.SelectContext(ctx, &ids, `SELECT order_id FROM tb_order_code WHERE code = ?`, code); err != nil {
		return Record{}, err
	}
	if len(ids) > 0 {
		if redeemed, err := b.Act(ctx, by, ids[0], EventRedeemed, ""); !errors.Is(err, fault.ErrForbidden) {
			return redeemed, err
		}
	}
	if err := guesses.Spend(ctx, guesser); err != nil {
		return Record{}, err
	}
	return Record{}, errNoSuchCode
}
