// Package voucher lists what shops sell: ordinary vouchers, and those of flash sales.
package voucher

import (
	"context"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/fault"
	"snapup/internal/input"
	"snapup/internal/mysqlx"
	"snapup/internal/sale"
)

// The values of tb_voucher.type and tb_voucher.status.
const (
	ordinary  = 0
	flashSale = 1

	listed    = 1
	withdrawn = 2
	expired   = 3
)

const pageSize = 20

// ErrNotFound is the refusal of an unknown voucher.
var ErrNotFound = fault.New(fault.NotFound, "优惠券不存在", "There is no such voucher")

// Voucher is a voucher as it is listed.
type Voucher struct {
	ID          int64  `json:"id" db:"id"`
	ShopID      int64  `json:"shopId" db:"shop_id"`
	ShopName    string `json:"shopName,omitempty" db:"shop_name" doc:"Left out of a shop's own list."`
	Title       string `json:"title" db:"title"`
	SubTitle    string `json:"subTitle" db:"sub_title"`
	Rules       string `json:"rules" db:"rules"`
	PayValue    int64  `json:"payValue" db:"pay_value" doc:"Price in fen."`
	ActualValue int64  `json:"actualValue" db:"actual_value" doc:"Worth in fen."`
	Type        int    `json:"type" db:"type" doc:"0 ordinary, 1 flash sale. Only a flash sale has stock and times."`
	Status      int    `json:"status" db:"status" doc:"1 listed, 2 withdrawn, 3 expired."`
	*sale.Live  `db:"-"`
}

const (
	// The row of the sale decides the type, because the course lets the two disagree.
	columns = `v.id, COALESCE(v.shop_id, 0) AS shop_id, v.title, COALESCE(v.sub_title, '') AS sub_title,
		COALESCE(v.rules, '') AS rules, v.pay_value, v.actual_value, k.voucher_id IS NOT NULL AS type, v.status`
	tables         = ` FROM tb_voucher v LEFT JOIN tb_seckill_voucher k ON k.voucher_id = v.id `
	selectWithShop = `SELECT ` + columns + `, COALESCE(s.name, '') AS shop_name` + tables + `LEFT JOIN tb_shop s ON s.id = v.shop_id `
)

// Service reads and writes vouchers.
type Service struct {
	db    *sqlx.DB
	sales *sale.Service
}

// New makes the Service.
func New(db *sqlx.DB, sales *sale.Service) *Service { return &Service{db: db, sales: sales} }

// OfShop returns the vouchers that a shop lists, with live stock.
func (s *Service) OfShop(ctx context.Context, shopID int64) ([]Voucher, error) {
	return s.query(ctx, `SELECT `+columns+tables+`WHERE v.shop_id = ? AND v.status = ? ORDER BY v.id`, shopID, listed)
}

// Get returns one voucher, listed or not.
func (s *Service) Get(ctx context.Context, id int64) (Voucher, error) {
	found, err := s.query(ctx, selectWithShop+`WHERE v.id = ?`, id)
	if err != nil {
		return Voucher{}, err
	}
	if len(found) == 0 {
		return Voucher{}, ErrNotFound
	}
	return found[0], nil
}

// Current lists the flash sales that have not ended, earliest start first.
func (s *Service) Current(ctx context.Context, current int) ([]Voucher, error) {
	offset, err := input.Offset(current, pageSize)
	if err != nil {
		return nil, err
	}
	return s.query(ctx, selectWithShop+`WHERE k.end_time > NOW(3) AND v.status = ? ORDER BY k.begin_time, v.id LIMIT ? OFFSET ?`,
		listed, pageSize, offset)
}

// Filter narrows Managed. Zero values match everything.
type Filter struct {
	ShopID  int64  `query:"shopId"`
	Type    string `query:"type" enum:"0,1"`
	Current int    `query:"current" doc:"Page number, from 1."`
}

// Managed lists the vouchers of this person's shops, withdrawn ones too, newest first.
func (s *Service) Managed(ctx context.Context, by account.Staff, filter Filter) ([]Voucher, error) {
	offset, err := input.Offset(filter.Current, pageSize)
	if err != nil {
		return nil, err
	}
	where, args := `WHERE TRUE`, []any{}
	if filter.ShopID != 0 {
		if err := by.MayManage(filter.ShopID); err != nil {
			return nil, err
		}
		where, args = `WHERE v.shop_id = ?`, []any{filter.ShopID}
	} else if by.Role != account.Admin {
		where, args = `WHERE v.shop_id IN (SELECT shop_id FROM tb_shop_staff WHERE user_id = ?)`, []any{by.ID}
	}
	if filter.Type != "" {
		where, args = where+` AND (k.voucher_id IS NOT NULL) = ?`, append(args, filter.Type == "1")
	}
	return s.query(ctx, selectWithShop+where+` ORDER BY v.id DESC LIMIT ? OFFSET ?`, append(args, pageSize, offset)...)
}

func (s *Service) query(ctx context.Context, query string, args ...any) ([]Voucher, error) {
	var vouchers []Voucher
	if err := mysqlx.SelectIn(ctx, s.db, &vouchers, query, args...); err != nil {
		return nil, err
	}
	return s.withLiveStock(ctx, vouchers)
}

// withLiveStock returns a copy, since its argument may be a cache's.
func (s *Service) withLiveStock(ctx context.Context, stored []Voucher) ([]Voucher, error) {
	var saleIDs []int64
	for _, voucher := range stored {
		if voucher.Type == flashSale {
			saleIDs = append(saleIDs, voucher.ID)
		}
	}
	all, err := s.sales.Live(ctx, saleIDs...)
	vouchers := make([]Voucher, len(stored))
	for i, voucher := range stored {
		if live, found := all[voucher.ID]; found {
			voucher.Live = &live
		}
		vouchers[i] = voucher
	}
	return vouchers, err
}
