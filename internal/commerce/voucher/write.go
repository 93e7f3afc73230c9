package voucher

import (
	"cmp"
	"context"
	"database/sql"
	"errors"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/platform/mysqlx"
)

const (
	maxFen           = 10_000_000_000
	maxListedPerShop = 2000
)

// Draft is a voucher to be created.
type Draft struct {
	ShopID      int64  `json:"shopId" db:"shop_id" doc:"Required."`
	Title       string `json:"title" db:"title" doc:"Required."`
	SubTitle    string `json:"subTitle" db:"sub_title"`
	Rules       string `json:"rules" db:"rules"`
	PayValue    *int64 `json:"payValue" db:"pay_value" doc:"Price in fen; 0 is free. Required."`
	ActualValue *int64 `json:"actualValue" db:"actual_value" doc:"Worth in fen. Required."`
	Type        int    `json:"type" db:"type" doc:"The route decides the type."`
	Status      int    `json:"status" db:"status" doc:"1 listed (the default), 2 withdrawn, 3 expired."`
}

// SaleDraft is a flash sale to be created.
type SaleDraft struct {
	Draft
	sale.Terms
}

func (d *Draft) check(by account.Staff) error {
	switch {
	case d.ShopID == 0:
		return input.Missing("shopId")
	case by.MayManage(d.ShopID) != nil:
		return fault.ErrForbidden
	case d.PayValue == nil:
		return input.Missing("payValue")
	case d.ActualValue == nil:
		return input.Missing("actualValue")
	}
	var badTitle, badSubTitle, badRules error
	d.Title, badTitle = input.Text("title", d.Title, 1, 255)
	d.SubTitle, badSubTitle = input.Text("subTitle", d.SubTitle, 0, 255)
	d.Rules, badRules = input.Text("rules", d.Rules, 0, 1024)
	d.Status = cmp.Or(d.Status, listed)
	return cmp.Or(badTitle, badSubTitle, badRules, input.Range("status", d.Status, listed, expired),
		input.Range("payValue", *d.PayValue, 0, maxFen), input.Range("actualValue", *d.ActualValue, 0, maxFen))
}

// Create adds an ordinary voucher.
func (s *Service) Create(ctx context.Context, by account.Staff, draft Draft) (id int64, err error) {
	if err := draft.check(by); err != nil {
		return 0, err
	}
	if draft.Type != ordinary {
		return 0, fault.Field("type", "必须是 0；秒杀券请用 POST /voucher/seckill", "must be 0; a flash sale is made with POST /voucher/seckill")
	}
	err = mysqlx.InTx(ctx, s.db, func(tx *sqlx.Tx) (err error) {
		id, err = insert(ctx, tx, draft)
		return err
	})
	s.changed(ctx, draft.ShopID, id)
	return id, err
}

// CreateSale adds a voucher and puts it on flash sale.
func (s *Service) CreateSale(ctx context.Context, by account.Staff, draft SaleDraft) (int64, error) {
	if err := draft.check(by); err != nil {
		return 0, err
	}
	draft.Type = flashSale
	id, err := s.sales.Create(ctx, draft.Terms, func(tx *sqlx.Tx) (int64, error) { return insert(ctx, tx, draft.Draft) })
	s.changed(ctx, draft.ShopID, id)
	return id, err
}

func insert(ctx context.Context, tx *sqlx.Tx, draft Draft) (int64, error) {
	var alreadyListed int
	err := tx.GetContext(ctx, &alreadyListed, `
		SELECT (SELECT COUNT(*) FROM tb_voucher WHERE shop_id = s.id AND status = ?) FROM tb_shop s WHERE id = ?`, listed, draft.ShopID)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return 0, fault.New(fault.NotFound, "shopId：店铺 %d 不存在", "shopId: there is no shop %d", draft.ShopID)
	case err != nil:
		return 0, err
	case alreadyListed >= maxListedPerShop:
		return 0, fault.Field("shopId", "该店铺已上架 %d 张券，请先下架一些", "the shop lists %d vouchers already; withdraw some first", maxListedPerShop)
	}
	result, err := tx.NamedExecContext(ctx, `
		INSERT INTO tb_voucher (shop_id, title, sub_title, rules, pay_value, actual_value, type, status)
		VALUES (:shop_id, :title, :sub_title, :rules, :pay_value, :actual_value, :type, :status)`, draft)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// Withdraw takes a voucher off sale for good. Its orders stand.
func (s *Service) Withdraw(ctx context.Context, by account.Staff, id int64) error {
	voucher, err := only(s.query(ctx, selectWithShop+`WHERE v.id = ?`, id))
	if err != nil {
		return err
	}
	if err := by.MayManage(voucher.ShopID); err != nil {
		return err
	}
	defer s.changed(ctx, voucher.ShopID, id)
	unlist := func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE tb_voucher SET status = ? WHERE id = ?`, withdrawn, id)
		return err
	}
	if voucher.Type == flashSale {
		return s.sales.Withdraw(ctx, by, id, unlist)
	}
	return mysqlx.InTx(ctx, s.db, unlist)
}
