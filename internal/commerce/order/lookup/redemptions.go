package lookup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

// addRedemptions says of each redeemed order where that happened, and who did it.
func (f *Finder) addRedemptions(ctx context.Context, records []order.Record) error {
	redeemed := map[ident.Order]*order.Record{}
	for i := range records {
		if records[i].State == inventory.Redeemed {
			redeemed[records[i].ID] = &records[i]
		}
	}
	redemptions, err := order.Redemptions(ctx, f.db, slices.Collect(maps.Keys(redeemed))...)
	if err != nil || len(redemptions) == 0 {
		return err
	}
	shopNames, err := shop.NamesByID(ctx, f.db, slicex.Keys(redemptions, func(r order.Redemption) int64 { return r.ShopID }))
	if err != nil {
		return err
	}
	cashierIDs := slicex.Keys(redemptions, func(r order.Redemption) ident.User { return r.CashierID })
	cashiers, err := account.ContactsByID(ctx, f.db, cashierIDs)
	for _, r := range redemptions {
		r.ShopName, r.CashierName = shopNames[r.ShopID], cashiers[r.CashierID].NickName
		if keyID := r.CashierID.KeyID(); keyID != 0 {
			r.CashierName = fmt.Sprintf("API key %d", keyID)
		}
		redeemed[r.OrderID].Redemption = &r
	}
	return err
}
