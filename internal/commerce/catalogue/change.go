package catalogue

import (
	"cmp"
	"reflect"
	"strings"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
)

var (
	errNoChange = fault.Field("body", "请至少给出一个要修改的字段，如 title、paused、addStock",
		"needs a field to change, such as title, paused or addStock")
	errStaysPublished = fault.Field("draft", "已发布的券不能改回草稿，请暂停或下架",
		"cannot be set once the voucher is published; pause or withdraw it instead")
)

// Change is an edit of a voucher or a flash sale. What is left out stays.
type Change struct {
	Offer
	Terms
	Draft *bool `json:"draft" doc:"false publishes a draft."`
	Confirmations
	SaleChange
}

// SaleChange is the part of a Change that only a flash sale has.
type SaleChange struct {
	Paused    *bool   `json:"paused"`
	AddStock  int64   `json:"addStock,omitzero" doc:"Units to add. A negative number removes unsold units."`
	BeginTime *string `json:"beginTime"`
	EndTime   *string `json:"endTime" doc:"Not in the past. The present time ends the sale."`

	PayWithinSeconds *int64 `json:"payWithinSeconds" doc:"0 for no deadline. Only until the first order."`
	LimitPerUser     *int64 `json:"limitPerUser" doc:"Only until the first order."`
	OfferSeconds     *int64 `json:"offerSeconds" doc:"Only in a draft."`

	Eligibility *Rules `json:"eligibility" doc:"Replaces all the rules. They apply from now on: entries and orders stand."`
}

func (c Change) applyToVoucher(v *voucher.Voucher) error {
	if c.Confirmations = (Confirmations{}); reflect.ValueOf(c).IsZero() {
		return errNoChange
	}
	if c.Draft != nil && *c.Draft != v.Draft {
		if !v.Draft {
			return errStaysPublished
		}
		v.Status, v.Draft = voucher.Listed, false
	}
	return cmp.Or(c.Offer.applyTo(v), c.Terms.applyTo(v))
}

func (c SaleChange) applyToRow(row *inventory.SaleRow) error {
	if err := input.Range("addStock", c.AddStock, -MaxUnits, max(0, maxUnitsOf(*row)-row.Total)); err != nil {
		return err
	}
	row.AddUnits(c.AddStock)
	setIfGiven(&row.Paused, c.Paused)
	setIfGiven(&row.PayWithinSeconds, c.PayWithinSeconds)
	setIfGiven(&row.LimitPerUser, c.LimitPerUser)
	setIfGiven(&row.OfferSeconds, c.OfferSeconds)
	var badRules error
	if c.Eligibility != nil {
		row.Eligibility, badRules = c.Eligibility.check()
	}
	return cmp.Or(badRules, setTime(&row.Begin, "beginTime", c.BeginTime), setTime(&row.End, "endTime", c.EndTime))
}

func (c SaleChange) mayStopPurchases() bool {
	return (c.Paused != nil && *c.Paused) || c.BeginTime != nil || c.EndTime != nil
}

// firstGiven names a field that is set, or returns "" if none is.
func (c SaleChange) firstGiven() string {
	for field, value := range reflect.ValueOf(c).Fields() {
		if !value.IsZero() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return name
		}
	}
	return ""
}
