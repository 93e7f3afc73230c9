package catalogue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
)

// This file reads the fields that creating and editing have in common. A field that is nil leaves its value as it is.

const maxShopsPerVoucher = 200

// Offer is a voucher's texts and prices as staff type them.
type Offer struct {
	Title       *string `json:"title"`
	SubTitle    *string `json:"subTitle"`
	Rules       *string `json:"rules"`
	PayValue    *int64  `json:"payValue" doc:"Price in fen. Only until the first order."`
	ActualValue *int64  `json:"actualValue" doc:"Worth in fen. Only until the first order."`
}

func (o Offer) applyTo(v *voucher.Voucher) error {
	return cmp.Or(
		setText(&v.Title, "title", o.Title, 1, 255),
		setText(&v.SubTitle, "subTitle", o.SubTitle, 0, 255),
		setText(&v.Rules, "rules", o.Rules, 0, 1024),
		setFen(&v.PayValue, "payValue", o.PayValue),
		setFen(&v.ActualValue, "actualValue", o.ActualValue),
	)
}

// Terms are a voucher.Terms as staff type them.
type Terms struct {
	ValidFrom     *string `json:"validFrom" doc:"A day or a time from which it can be used. Empty for at once." example:"2030-02-01"`
	ValidUntil    *string `json:"validUntil" doc:"The last time at which it can be used; a day alone includes all of it. Empty for no end." example:"2030-03-31"`
	ValidDays     []int   `json:"validDays" doc:"The days on which it can be used, from 1 for Monday to 7 for Sunday. Empty for every day."`
	RefundExpired *bool   `json:"refundExpired" doc:"Refund an order that is unused after validUntil. Default true."`
	ShopIDs       []int64 `json:"shopIds" doc:"The shops that take it, up to 200. Its own shop always does."`
}

func (t Terms) applyTo(v *voucher.Voucher) error {
	var badDays, badShops error
	if t.ValidDays != nil {
		v.ValidDays, badDays = voucher.ParseWeekdays("validDays", t.ValidDays)
	}
	if t.ShopIDs != nil {
		v.ShopIDs, badShops = withOwnShop(t.ShopIDs, v.ShopID)
	}
	setIfGiven(&v.RefundExpired, t.RefundExpired)
	return cmp.Or(
		setBound(&v.ValidFrom, "validFrom", t.ValidFrom, input.DayOrTime),
		setBound(&v.ValidUntil, "validUntil", t.ValidUntil, input.DayEndOrTime),
		badDays, badShops,
	)
}

func withOwnShop(typed []int64, own int64) (voucher.ShopIDs, error) {
	all := slices.Concat(typed, []int64{own})
	slices.Sort(all)
	all = slices.Compact(all)
	switch {
	case len(all) == 1:
		return nil, nil
	case len(all) > maxShopsPerVoucher:
		return nil, fault.Field("shopIds", "最多 %d 家店铺", "may name at most %d shops", maxShopsPerVoucher)
	}
	return all, nil
}

// Confirmations let through what is allowed, but is more often a slip.
type Confirmations struct {
	ConfirmPriceAboveWorth bool `json:"confirmPriceAboveWorth,omitzero" doc:"Needed to set a payValue above actualValue."`
}

func setIfGiven[T any](target, given *T) {
	if given != nil {
		*target = *given
	}
}

func setText(target *string, field string, typed *string, least, most int) (err error) {
	if typed != nil {
		*target, err = input.Text(field, *typed, least, most)
	}
	return err
}

func setFen(target *int64, field string, typed *int64) error {
	if typed == nil {
		return nil
	}
	*target = *typed
	return input.Range(field, *typed, 0, maxFen)
}

func setTime(target *time.Time, field string, typed *string) (err error) {
	if typed != nil {
		*target, err = input.Time(field, *typed)
	}
	return err
}

// setBound takes an empty text for no bound.
func setBound(
	target *apitime.Time, field string, typed *string, parse func(field, text string) (time.Time, error),
) (err error) {
	switch {
	case typed == nil:
	case strings.TrimSpace(*typed) == "":
		*target = apitime.Time{}
	default:
		target.Time, err = parse(field, *typed)
	}
	return err
}
