package catalogue

import (
	"cmp"

	"snapup/internal/account"
	"snapup/internal/commerce/draw"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
)

// The limits of a voucher and of a sale.
const (
	MaxUnits        = 10_000_000
	maxFen          = 10_000_000_000
	maxPaySeconds   = 30 * 24 * 3600
	maxOfferSeconds = 24 * 3600
	// defaultOfferSeconds leaves time to get a text message, log in and buy.
	defaultOfferSeconds = 900
)

// NewVoucher is a voucher to be created.
type NewVoucher struct {
	ShopID      int64  `json:"shopId" doc:"The shop that owns it. Required, unless the first of shopIds is meant."`
	Title       string `json:"title" doc:"Required."`
	SubTitle    string `json:"subTitle"`
	Rules       string `json:"rules"`
	PayValue    *int64 `json:"payValue" doc:"Price in fen; 0 is free. Required."`
	ActualValue *int64 `json:"actualValue" doc:"Worth in fen. Required."`
	Type        int    `json:"type" doc:"The route decides the type."`
	Status      int    `json:"status" doc:"1 listed (the default), 2 withdrawn, 3 expired, 4 draft."`
	Draft       *bool  `json:"draft" doc:"Keep it from shoppers until an edit publishes it."`
	Confirmations
	Terms
}

// NewSale is a flash sale to be created.
type NewSale struct {
	NewVoucher
	Stock            *int64 `json:"stock" doc:"Units on sale. Required."`
	BeginTime        string `json:"beginTime" doc:"Required. Without an offset, times are in the server's zone." example:"2030-01-31 18:00"`
	EndTime          string `json:"endTime" doc:"Required."`
	PayWithinSeconds int64  `json:"payWithinSeconds" doc:"An unpaid order is cancelled after this long. Left out, nothing expires."`
	OfferSeconds     int64  `json:"offerSeconds" doc:"How long a unit is held for the winner of a draw, or for someone on the waiting list. Default 900."`
	LimitPerUser     *int64 `json:"limitPerUser" doc:"The most units that one buyer may hold, up to 10. Default 1."`
	Paused           bool   `json:"paused,omitzero" doc:"Sell nothing until the sale is resumed."`
	Draw             bool   `json:"draw,omitzero" doc:"People enter until beginTime, and are then offered the units in a drawn order."`

	Eligibility *Rules `json:"eligibility,omitzero"`
}

// toVoucher reads the fields, and checks that the voucher's own shop is this person's.
func (d NewVoucher) toVoucher(by account.Staff) (voucher.Voucher, error) {
	if d.ShopID == 0 && len(d.ShopIDs) > 0 {
		d.ShopID = d.ShopIDs[0]
	}
	switch {
	case d.ShopID == 0:
		return voucher.Voucher{}, input.Missing("shopId")
	case by.MayManage(d.ShopID) != nil:
		return voucher.Voucher{}, fault.ErrForbidden
	case d.PayValue == nil:
		return voucher.Voucher{}, input.Missing("payValue")
	case d.ActualValue == nil:
		return voucher.Voucher{}, input.Missing("actualValue")
	}
	status, badStatus := d.status()
	v := voucher.Voucher{
		ShopID: d.ShopID, Type: d.Type, Status: status, Draft: status == voucher.Unpublished, RefundExpired: true,
	}
	offer := Offer{Title: &d.Title, SubTitle: &d.SubTitle, Rules: &d.Rules, PayValue: d.PayValue, ActualValue: d.ActualValue}
	err := cmp.Or(offer.applyTo(&v), d.applyTo(&v), badStatus,
		input.Range("type", v.Type, voucher.Ordinary, voucher.FlashSale))
	return v, err
}

// status lets draft overrule a status of listed or draft, which a copy of another voucher brings along.
func (d NewVoucher) status() (int, error) {
	status := cmp.Or(d.Status, voucher.Listed)
	if err := input.Range("status", status, voucher.Listed, voucher.Unpublished); err != nil || d.Draft == nil {
		return status, err
	}
	switch {
	case *d.Draft && d.IsWithdrawn():
		return status, fault.Field("draft", "不能与 status %d 同时使用", "cannot go with status %d", status)
	case *d.Draft:
		return voucher.Unpublished, nil
	case status == voucher.Unpublished:
		return voucher.Listed, nil
	}
	return status, nil
}

// IsWithdrawn reports whether the voucher is to be off sale for good from the start.
func (d NewVoucher) IsWithdrawn() bool {
	return d.Status == voucher.Withdrawn || d.Status == voucher.Expired
}

// toSaleRow checks the fields that make the voucher a flash sale.
func (d NewSale) toSaleRow() (inventory.SaleRow, error) {
	if d.Stock == nil {
		return inventory.SaleRow{}, input.Missing("stock")
	}
	row := inventory.SaleRow{
		Stock:            *d.Stock,
		PayWithinSeconds: d.PayWithinSeconds,
		OfferSeconds:     cmp.Or(d.OfferSeconds, defaultOfferSeconds),
		LimitPerUser:     *cmp.Or(d.LimitPerUser, new(int64(1))),
		Paused:           d.Paused,
		Draw:             inventory.NoDraw,
	}
	if d.Draw {
		row.Draw = inventory.DrawPending
	}
	var badBegin, badEnd, badRules error
	row.Eligibility, badRules = d.Eligibility.check()
	row.Begin, badBegin = input.Time("beginTime", d.BeginTime)
	row.End, badEnd = input.Time("endTime", d.EndTime)
	return row, cmp.Or(
		input.Range("stock", row.Stock, 0, maxUnitsOf(row)),
		badBegin, badEnd, badRules, checkSaleRow(row), checkEndIsAhead(row, 0),
	)
}

func maxUnitsOf(row inventory.SaleRow) int64 {
	if row.HasDraw() {
		return draw.MaxUnits
	}
	return MaxUnits
}
