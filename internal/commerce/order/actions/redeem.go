package actions

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/quota"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

const (
	wrongCodesPerMinute = 20
	// shopsInMessage is how many shops a refusal's text names. Its data has them all.
	shopsInMessage = 5
)

var (
	// errNoSuchCode is also the answer for another shop's code, so that a guesser cannot tell the two apart.
	errNoSuchCode = fault.New(fault.NotFound, "券码不存在，或不属于本店", "No order of your shops has this code")
	errRedeemed   = errors.New("the order is redeemed already")
)

// ShopChoice is the data of a refusal that concerns where a voucher is redeemed.
type ShopChoice struct {
	// Shops are those of the caller's shops that take the voucher.
	Shops []shop.Named `json:"shops"`
}

// Redeem uses up the order that has this code, at a shop. shopID may be 0 if only one of the person's shops takes the
// voucher. Only wrong codes count against the person's quota.
func (s Service) Redeem(ctx context.Context, by account.Staff, typedCode string, shopID int64) (order.Record, error) {
	code, err := order.ParseCode(typedCode)
	if err != nil {
		return order.Record{}, err
	}
	if shopID != 0 && !by.MayRedeemAt(shopID) {
		return order.Record{}, fault.New(fault.Forbidden, "shopId：你不是店铺 %d 的员工", "shopId: you do not work at shop %d", shopID)
	}
	wrongCodes := quota.New(s.Redis, "redeem", wrongCodesPerMinute, time.Minute)
	if err := wrongCodes.Check(ctx, by.ID.String()); err != nil {
		return order.Record{}, err
	}
	id, shops, err := s.findForCounter(ctx, by, code)
	if errors.Is(err, order.ErrNotFound) {
		return order.Record{}, cmp.Or[error](wrongCodes.Spend(ctx, by.ID.String()), errNoSuchCode)
	}
	if err != nil {
		return order.Record{}, err
	}
	if err := s.Money.BeforeRedeeming(ctx, id); err != nil {
		return order.Record{}, err
	}
	err = s.Changer.Do(ctx, order.Change{OrderID: id, Once: true, Work: redeeming(by, shops, shopID)})
	if err != nil && !errors.Is(err, errRedeemed) {
		return order.Record{}, err
	}
	record, readErr := s.Finder.StoredRecord(ctx, id)
	if err != nil {
		return order.Record{}, cmp.Or(readErr, alreadyRedeemed(record))
	}
	return record, readErr
}

// findForCounter returns a code's order, and those of the person's shops that take it. It fails with
// order.ErrNotFound if none does.
func (s Service) findForCounter(
	ctx context.Context, by account.Staff, code order.Code,
) (id ident.Order, shops []int64, err error) {
	if id, err = order.FindByCode(ctx, s.DB, code); err != nil {
		return 0, nil, err
	}
	records, err := order.ByID(ctx, s.DB, id)
	if err != nil || len(records) == 0 {
		return 0, nil, cmp.Or[error](err, order.ErrNotFound)
	}
	// A voucher that is gone, as it can be in a database from the course, has shop 0, where only admins may redeem.
	bought, err := voucher.Find(ctx, s.DB, records[0].VoucherID)
	if err != nil && !errors.Is(err, voucher.ErrNotFound) {
		return 0, nil, err
	}
	shops = slices.DeleteFunc(bought.Shops(), func(shopID int64) bool { return !by.MayRedeemAt(shopID) })
	if len(shops) == 0 {
		return 0, nil, order.ErrNotFound
	}
	return id, shops, nil
}

// redeeming asks where the person is only once nothing else stands in the way.
func redeeming(by account.Staff, shops []int64, statedShop int64) order.Work {
	return func(ctx context.Context, o *order.Locked) error {
		if o.State == inventory.Redeemed {
			return errRedeemed
		}
		bought, err := o.Voucher(ctx)
		if err != nil {
			return err
		}
		step := order.Step{Event: order.EventRedeemed, By: order.Staff(by.ID), ShopID: cmp.Or(statedShop, shops[0])}
		if err := cmp.Or(o.Apply(step), bought.CheckUsable(time.Now())); err != nil {
			return err
		}
		return checkShopIsKnown(ctx, o.Reader, shops, statedShop)
	}
}

func checkShopIsKnown(ctx context.Context, db sqlx.QueryerContext, shops []int64, stated int64) error {
	if (stated == 0 && len(shops) == 1) || slices.Contains(shops, stated) {
		return nil
	}
	names, err := shop.NamesByID(ctx, db, shops)
	if err != nil {
		return err
	}
	choice := ShopChoice{shop.WithNames(shops, names)}
	if stated == 0 {
		return fault.Field("shopId", "该券在你的多家店铺通用，请指明在哪一家核销",
			"the voucher is good at several of your shops; say at which one it is used").WithData(choice)
	}
	shown := slicex.Map(choice.Shops, func(s shop.Named) string { return s.Name })
	if len(shown) > shopsInMessage {
		shown = append(shown[:shopsInMessage], "…")
	}
	return fault.New(fault.WrongState, "该券不能在本店使用，可用于：%s", "The voucher is not good at this shop, but it is at: %s",
		strings.Join(shown, ", ")).WithData(choice)
}

// alreadyRedeemed says as much as is known of when, where and by whom.
func alreadyRedeemed(record order.Record) error {
	used := record.Redemption
	if used == nil {
		return order.EventRedeemed.CheckAllowed(inventory.Redeemed)
	}
	chinese, english := "该券已于 %[1]s 在 %[2]s 核销", "The order is redeemed already: on %[1]s, at %[2]s"
	if used.CashierName != "" {
		chinese, english = chinese+"，核销人：%[3]s", english+", by %[3]s"
	}
	when := used.Time.In(calendar.Zone()).Format(time.DateTime)
	return fault.New(fault.WrongState, chinese, english, when, used.ShopName, used.CashierName).WithData(inventory.Redeemed)
}
