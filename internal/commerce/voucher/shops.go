package voucher

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
)

// ShopIDs are all the shops of a voucher that is good at several, in order. They are nil for a voucher of one shop.
type ShopIDs []int64

// Scan implements sql.Scanner, for a JSON array or NULL.
func (s *ShopIDs) Scan(source any) error {
	var encoded sql.Null[[]byte]
	*s = nil
	if err := encoded.Scan(source); err != nil || !encoded.Valid {
		return err
	}
	var ids []int64
	err := json.Unmarshal(encoded.V, &ids)
	*s = slices.Sorted(slices.Values(ids))
	return err
}

// idsOfShop selects, as id, the vouchers that a shop takes. It has the shop's id as its two parameters.
const idsOfShop = `(
	SELECT id FROM tb_voucher WHERE shop_id = ? UNION SELECT voucher_id FROM tb_voucher_shop WHERE shop_id = ?
) of_shop`

func insertShops(ctx context.Context, tx *sqlx.Tx, id ident.Voucher, shops ShopIDs) error {
	if len(shops) == 0 {
		return nil
	}
	return mysqlx.InsertRows(ctx, tx, `INSERT INTO tb_voucher_shop (voucher_id, shop_id)`, shops,
		func(shopID int64) []any { return []any{id, shopID} })
}
