package catalogue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/reviews/shop"
)

// This file has the rules that a voucher or a sale must meet, whether it is new, edited or being published.

const (
	maxListedPerShop = 2000
	// justNow is how far back an edit may put a sale's end. It lets a client end a sale at once by sending its own time.
	justNow = time.Minute
)

var (
	errPriceAboveWorth = fault.Field("payValue",
		"售价高于价值（actualValue）；如确属此意，请加上 confirmPriceAboveWorth: true",
		"is above the worth in actualValue; if that is meant, add confirmPriceAboveWorth: true",
	).WithData(map[string]string{"confirm": "confirmPriceAboveWorth"})
	errEndsBeforeValid   = fault.Field("validUntil", "必须晚于 validFrom", "must be after validFrom")
	errExpiresInThePast  = fault.Field("validUntil", "已经过去", "is in the past")
	errExpiresDuringSale = fault.Field("validUntil",
		"不能早于秒杀的结束时间（endTime）", "must not be before the sale's endTime")
	errNoDayLeft = fault.Field("validDays",
		"最后的买家在 validUntil 之前没有可用的日子", "leave the last buyer no day of use before validUntil")
)

func (e Editor) checkPrices(v voucher.Voucher, confirmed Confirmations) error {
	if e.CheckPrice != nil && v.PayValue > 0 {
		if err := e.CheckPrice(v.PayValue); err != nil {
			return err
		}
	}
	if v.PayValue > v.ActualValue && !confirmed.ConfirmPriceAboveWorth {
		return errPriceAboveWorth
	}
	return nil
}

// checkValidity makes sure that whoever buys the voucher can use it. saleEnd is zero for an ordinary voucher.
func checkValidity(terms voucher.Terms, saleEnd time.Time) error {
	lastPurchase := time.Now()
	if saleEnd.After(lastPurchase) {
		lastPurchase = saleEnd.Add(-time.Millisecond)
	}
	_, isUsable := terms.NextUse(lastPurchase)
	switch {
	case isUsable:
		return nil
	case terms.HasExpired(time.Now()):
		return errExpiresInThePast
	case terms.HasExpired(terms.ValidFrom.Time):
		return errEndsBeforeValid
	case terms.HasExpired(lastPurchase):
		return errExpiresDuringSale
	}
	return errNoDayLeft
}

func checkSaleRow(row inventory.SaleRow) error {
	if !row.End.After(row.Begin) {
		return fault.Field("endTime", "必须晚于 beginTime", "must be after beginTime")
	}
	return cmp.Or(
		input.Range("payWithinSeconds", row.PayWithinSeconds, 0, maxPaySeconds),
		input.Range("offerSeconds", row.OfferSeconds, 1, maxOfferSeconds),
		row.CheckLimit(),
	)
}

func checkEndIsAhead(row inventory.SaleRow, leeway time.Duration) error {
	if time.Since(row.End) < leeway {
		return nil
	}
	return fault.Field("endTime", "已经过去", "is in the past")
}

// checkShops checks the shops that a voucher has gained. before is nil for a new voucher.
func checkShops(ctx context.Context, tx *sqlx.Tx, by account.Staff, v voucher.Voucher, before []int64) error {
	added := without(v.Shops(), before)
	if len(added) == 0 {
		return nil
	}
	for _, id := range added {
		if by.MayManage(id) != nil {
			return fault.New(fault.Forbidden, "shopIds：你不管理店铺 %d", "shopIds: you do not manage shop %d", id)
		}
	}
	existing, err := shop.ExistingIDs(ctx, tx, added)
	if missing := without(added, existing); err == nil && len(missing) > 0 {
		return fault.New(fault.NotFound, "%s：店铺 %d 不存在", "%s: there is no shop %d", fieldOf(v, missing[0]), missing[0])
	}
	return err
}

// checkRoomInLists checks that the shops which do not list the voucher yet have room for it.
func checkRoomInLists(ctx context.Context, tx *sqlx.Tx, v voucher.Voucher, listedAt []int64) error {
	if v.Status != voucher.Listed {
		return nil
	}
	for _, id := range without(v.Shops(), listedAt) {
		listed, err := voucher.CountListed(ctx, tx, id)
		if err != nil {
			return err
		}
		if listed >= maxListedPerShop {
			return fault.Field(fieldOf(v, id), "店铺 %d 已上架 %d 张券，请先下架一些",
				"shop %d lists %d vouchers already; withdraw some first", id, maxListedPerShop)
		}
	}
	return nil
}

// fieldOf returns the field that names one of a voucher's shops.
func fieldOf(v voucher.Voucher, shopID int64) string {
	if shopID == v.ShopID {
		return "shopId"
	}
	return "shopIds"
}

func without(ids, unwanted []int64) []int64 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return slices.Contains(unwanted, id) })
}
