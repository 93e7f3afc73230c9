// Package voucher lists what shops sell: ordinary vouchers, and those of flash sales.
package voucher

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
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

const (
	listLifetime = 10 * time.Minute
	// briefLifetime is for what also shows a shop's name or depends on the clock.
	briefLifetime = time.Second
	// idSlack covers the vouchers that are created within briefLifetime.
	idSlack = 1000
)

// Service reads and writes vouchers. Its caches hold no stock; that is added to each answer.
type Service struct {
	db    *sqlx.DB
	sales *sale.Service

	ofShop, byID, currentPages *cache.Cache[int64, []Voucher]
}

// New makes the Service. shopMayExist keeps made-up shop ids from MySQL.
func New(db *sqlx.DB, hub *cache.Hub, sales *sale.Service, shopMayExist func(context.Context, int64) (bool, error)) *Service {
	type options = cache.Options[int64, []Voucher]
	loader := func(query string) func(context.Context, int64) ([]Voucher, bool, error) {
		return func(ctx context.Context, key int64) (vouchers []Voucher, found bool, err error) {
			err = db.SelectContext(ctx, &vouchers, query, key)
			return vouchers, true, err
		}
	}
	highestID := cache.New(hub, cache.Options[int, int64]{Name: "voucher-highest-id", Lifetime: briefLifetime,
		Load: func(ctx context.Context, _ int) (id int64, found bool, err error) {
			err = db.GetContext(ctx, &id, `SELECT COALESCE(MAX(id), 0) FROM tb_voucher`)
			return id, true, err
		}})
	return &Service{
		db: db, sales: sales,
		ofShop: cache.New(hub, options{Name: "vouchers-of-shop", Lifetime: listLifetime, MayExist: shopMayExist,
			Load: loader(`SELECT ` + columns + tables + `WHERE v.shop_id = ? AND v.status = 1 ORDER BY v.id`)}),
		byID: cache.New(hub, options{Name: "voucher", Lifetime: briefLifetime, Load: loader(selectWithShop + `WHERE v.id = ?`),
			MayExist: func(ctx context.Context, id int64) (bool, error) {
				highest, _, err := highestID.Get(ctx, 0)
				return id > 0 && id <= highest+idSlack, err
			}}),
		currentPages: cache.New(hub, options{Name: "current-sales", Lifetime: briefLifetime, Load: loader(fmt.Sprint(selectWithShop,
			`WHERE k.end_time > NOW(3) AND v.status = 1 ORDER BY k.begin_time, v.id LIMIT `, pageSize, ` OFFSET ?`))}),
	}
}

// changed follows a write, whether or not its commit was confirmed.
func (s *Service) changed(ctx context.Context, shopID, id int64) {
	s.ofShop.Invalidate(ctx, shopID)
	s.byID.Invalidate(ctx, id)
	s.currentPages.Invalidate(ctx, 0)
}

func (s *Service) cached(ctx context.Context, from *cache.Cache[int64, []Voucher], key int64) ([]Voucher, error) {
	stored, _, err := from.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return s.withLiveStock(ctx, stored)
}

// OfShop returns the vouchers that a shop lists.
func (s *Service) OfShop(ctx context.Context, shopID int64) ([]Voucher, error) {
	return s.cached(ctx, s.ofShop, shopID)
}

// Get returns one voucher, listed or not.
func (s *Service) Get(ctx context.Context, id int64) (Voucher, error) {
	return only(s.cached(ctx, s.byID, id))
}

func only(found []Voucher, err error) (Voucher, error) {
	if err != nil || len(found) == 0 {
		return Voucher{}, cmp.Or[error](err, ErrNotFound)
	}
	return found[0], nil
}

// Current lists the flash sales that have not ended, earliest start first.
func (s *Service) Current(ctx context.Context, current int) ([]Voucher, error) {
	offset, err := input.Offset(current, pageSize)
	if err != nil {
		return nil, err
	}
	return s.cached(ctx, s.currentPages, int64(offset))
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
	// The page's ids come first, so that the rows skipped are joined to nothing.
	selection := `tb_voucher v ` + where + ` ORDER BY v.id`
	switch filter.Type {
	case "0":
		selection = `tb_voucher v ` + where + ` AND NOT EXISTS (SELECT 1 FROM tb_seckill_voucher WHERE voucher_id = v.id) ORDER BY v.id`
	case "1":
		selection = `tb_seckill_voucher k JOIN tb_voucher v ON v.id = k.voucher_id ` + where + ` ORDER BY k.voucher_id`
	}
	return s.query(ctx, selectWithShop+`JOIN (SELECT v.id FROM `+selection+` DESC LIMIT ? OFFSET ?) page ON page.id = v.id ORDER BY v.id DESC`,
		append(args, pageSize, offset)...)
}

func (s *Service) query(ctx context.Context, query string, args ...any) ([]Voucher, error) {
	var vouchers []Voucher
	if err := s.db.SelectContext(ctx, &vouchers, query, args...); err != nil {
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
