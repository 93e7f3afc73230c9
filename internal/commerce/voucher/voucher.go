// Package voucher owns the tables tb_voucher and tb_voucher_shop: what a shop sells, at what price, and when and where
// it can be used. It knows nothing of stock.
package voucher

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// The values of Voucher.Type.
const (
	Ordinary  = 0
	FlashSale = 1
)

// The values of Voucher.Status.
const (
	Listed    = 1
	Withdrawn = 2
	Expired   = 3
	// Unpublished is the status of a draft, which only staff can see.
	Unpublished = 4
	// Discarded is the status of a draft that was withdrawn. Shoppers never see it either.
	Discarded = 5
)

// idsPerQuery bounds the length of an IN list.
const idsPerQuery = 5000

// ErrNotFound is the refusal of an unknown voucher.
var ErrNotFound = fault.New(fault.NotFound, "优惠券不存在", "There is no such voucher")

// Voucher is a voucher's row.
type Voucher struct {
	ID          ident.Voucher `json:"id" db:"id"`
	ShopID      int64         `json:"shopId" db:"shop_id"`
	Title       string        `json:"title" db:"title"`
	SubTitle    string        `json:"subTitle" db:"sub_title"`
	Rules       string        `json:"rules" db:"rules"`
	PayValue    int64         `json:"payValue" db:"pay_value" doc:"Price in fen."`
	ActualValue int64         `json:"actualValue" db:"actual_value" doc:"Worth in fen."`
	Type        int           `json:"type" db:"type" doc:"0 ordinary, 1 flash sale. Only a flash sale has stock and times."`
	Status      int           `json:"status" db:"status" doc:"1 listed, 2 withdrawn, 3 expired, 4 draft, 5 discarded draft."`
	// Draft is read from Status, and is not written.
	Draft bool `json:"draft,omitzero" db:"draft" doc:"It has never been published, so only staff can see it."`
	Terms
}

const selectVouchers = `
	SELECT id, COALESCE(shop_id, 0) AS shop_id, title, COALESCE(sub_title, '') AS sub_title,
		COALESCE(rules, '') AS rules, pay_value, actual_value, type, status, status IN (4, 5) AS draft,
		valid_from, valid_until, valid_days, refund_expired,
		(SELECT JSON_ARRAYAGG(s.shop_id) FROM tb_voucher_shop s WHERE s.voucher_id = tb_voucher.id) AS shop_ids
	FROM tb_voucher `

// Find reads one voucher. It fails with ErrNotFound if there is none.
func Find(ctx context.Context, db sqlx.QueryerContext, id ident.Voucher) (Voucher, error) {
	vouchers, err := ByID(ctx, db, []ident.Voucher{id})
	found, exists := vouchers[id]
	if err == nil && !exists {
		err = ErrNotFound
	}
	return found, err
}

// ByID reads any number of vouchers. Unknown ids are left out.
func ByID(ctx context.Context, db sqlx.QueryerContext, ids []ident.Voucher) (map[ident.Voucher]Voucher, error) {
	return readByID(ctx, db, selectVouchers, ids, func(v Voucher) ident.Voucher { return v.ID })
}

// ListedByShop reads the listed vouchers that a shop takes, oldest first.
func ListedByShop(ctx context.Context, db sqlx.QueryerContext, shopID int64) (vouchers []Voucher, err error) {
	const query = selectVouchers + `JOIN ` + idsOfShop + ` USING (id) WHERE status = ? ORDER BY id`
	err = sqlx.SelectContext(ctx, db, &vouchers, query, shopID, shopID, Listed)
	return vouchers, err
}

// CountListed counts the listed vouchers that a shop takes.
func CountListed(ctx context.Context, db sqlx.QueryerContext, shopID int64) (count int, err error) {
	const query = `SELECT COUNT(*) FROM tb_voucher JOIN ` + idsOfShop + ` USING (id) WHERE status = ?`
	err = sqlx.GetContext(ctx, db, &count, query, shopID, shopID, Listed)
	return count, err
}

// HighestID returns the id of the newest voucher, or 0.
func HighestID(ctx context.Context, db sqlx.QueryerContext) (id ident.Voucher, err error) {
	err = sqlx.GetContext(ctx, db, &id, `SELECT COALESCE(MAX(id), 0) FROM tb_voucher`)
	return id, err
}

// Summary is the little that selling needs to know of a voucher. Reading it leaves the long texts behind.
type Summary struct {
	ID     ident.Voucher `db:"id"`
	ShopID int64         `db:"shop_id"`
	// Unlisted is set if the voucher is withdrawn, expired or a draft.
	Unlisted bool  `db:"unlisted"`
	Draft    bool  `db:"draft"`
	PayValue int64 `db:"pay_value"`
	Free     bool  `db:"free"`
}

// Summaries reads the summaries of any number of vouchers. Unknown ids are left out.
func Summaries(ctx context.Context, db sqlx.QueryerContext, ids []ident.Voucher) (map[ident.Voucher]Summary, error) {
	const selectSummaries = `
		SELECT id, COALESCE(shop_id, 0) AS shop_id, status <> 1 AS unlisted, status IN (4, 5) AS draft,
			pay_value, pay_value = 0 AS free
		FROM tb_voucher `
	return readByID(ctx, db, selectSummaries, ids, func(s Summary) ident.Voucher { return s.ID })
}

func readByID[Row any](
	ctx context.Context, db sqlx.QueryerContext, selectRows string, ids []ident.Voucher, idOf func(Row) ident.Voucher,
) (map[ident.Voucher]Row, error) {
	found := make(map[ident.Voucher]Row, len(ids))
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		var rows []Row
		if err := mysqlx.SelectIn(ctx, db, &rows, selectRows+`WHERE id IN (?)`, chunk); err != nil {
			return nil, err
		}
		for _, row := range rows {
			found[idOf(row)] = row
		}
	}
	return found, nil
}

// Insert adds a voucher and returns its id. v.ID is not used.
func Insert(ctx context.Context, tx *sqlx.Tx, v Voucher) (ident.Voucher, error) {
	result, err := tx.NamedExecContext(ctx, `
		INSERT INTO tb_voucher (
			shop_id, title, sub_title, rules, pay_value, actual_value, type, status,
			valid_from, valid_until, valid_days, refund_expired
		) VALUES (
			:shop_id, :title, :sub_title, :rules, :pay_value, :actual_value, :type, :status,
			:valid_from, :valid_until, :valid_days, :refund_expired
		)`, v)
	if err != nil {
		return 0, err
	}
	id, err := result.LastInsertId()
	if err != nil {
		return 0, err
	}
	return ident.Voucher(id), insertShops(ctx, tx, ident.Voucher(id), v.ShopIDs)
}

// Save writes an edit of a voucher that this transaction has locked. Its own shop and its type stay.
func Save(ctx context.Context, tx *sqlx.Tx, v Voucher) error {
	_, err := tx.NamedExecContext(ctx, `
		UPDATE tb_voucher SET title = :title, sub_title = :sub_title, rules = :rules, pay_value = :pay_value,
			actual_value = :actual_value, status = :status, valid_from = :valid_from, valid_until = :valid_until,
			valid_days = :valid_days, refund_expired = :refund_expired
		WHERE id = :id`, v)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM tb_voucher_shop WHERE voucher_id = ?`, v.ID); err != nil {
		return err
	}
	return insertShops(ctx, tx, v.ID, v.ShopIDs)
}

// FindLocked is Find that first locks the voucher until the transaction ends. Lock its sale before it, if it has one.
func FindLocked(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) (Voucher, error) {
	return findWithLock(ctx, tx, id, `FOR UPDATE`)
}

// FindShared is Find that keeps the voucher from being edited until the transaction ends. Many may hold it at once.
func FindShared(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) (Voucher, error) {
	return findWithLock(ctx, tx, id, `LOCK IN SHARE MODE`)
}

// findWithLock reads in a second statement, which sees the shops of an edit that the first has waited for.
func findWithLock(ctx context.Context, tx *sqlx.Tx, id ident.Voucher, lock string) (Voucher, error) {
	var locked []ident.Voucher
	if err := tx.SelectContext(ctx, &locked, `SELECT id FROM tb_voucher WHERE id = ? `+lock, id); err != nil {
		return Voucher{}, err
	}
	return Find(ctx, tx, id)
}

// Lock locks a voucher's row until the transaction ends.
func Lock(ctx context.Context, tx *sqlx.Tx, id ident.Voucher) error {
	return tx.GetContext(ctx, &id, `SELECT id FROM tb_voucher WHERE id = ? FOR UPDATE`, id)
}

// MarkWithdrawn takes a voucher off its shop's list, or discards a draft. It reports false if that was done already.
func MarkWithdrawn(ctx context.Context, db sqlx.ExecerContext, id ident.Voucher) (isNew bool, err error) {
	changed, err := mysqlx.Update(ctx, db, `UPDATE tb_voucher SET status = IF(status IN (?, ?), ?, ?) WHERE id = ?`,
		Unpublished, Discarded, Discarded, Withdrawn, id)
	return changed > 0, err
}
