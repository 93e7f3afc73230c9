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

// Draft is a voucher to be created.
type Draft struct {
	ShopID      int64  `json:"shopId" doc:"Required."`
	Title       string `json:"title" doc:"Required."`
	SubTitle    string `json:"subTitle"`
	Rules       string `json:"rules"`
	PayValue    *int64 `json:"payValue" doc:"Price in fen; 0 is free. Required."`
	ActualValue *int64 `json:"actualValue" doc:"Worth in fen. Required."`
	Type        int    `json:"type" doc:"The route decides the type."`
	Status      int    `json:"status" doc:"1 listed (the default), 2 withdrawn, 3 expired."`
}

// SaleDraft is a flash sale to be created.
type SaleDraft struct {
	Draft
	Stock            *int64 `json:"stock" doc:"Units on sale. Required."`
	BeginTime        string `json:"beginTime" doc:"Required. Without an offset, times are in the server's zone." example:"2030-01-31 18:00"`
	EndTime          string `json:"endTime" doc:"Required."`
	PayWithinSeconds int64  `json:"payWithinSeconds" doc:"An unpaid order is cancelled after this long. Left out, nothing expires."`
	OfferSeconds     int64  `json:"offerSeconds" doc:"How long a unit is held for the winner of a draw, or for someone on the waiting list. Default 900."`
	Paused           bool   `json:"paused,omitzero" doc:"Sell nothing until the sale is resumed."`
	Draw             bool   `json:"draw,omitzero" doc:"People enter until beginTime, and are then offered the units in a drawn order."`

	Eligibility *Rules `json:"eligibility,omitzero"`
}

// toVoucher checks the draft, and that its shop is this person's.
func (d Draft) toVoucher(by account.Staff) (voucher.Voucher, error) {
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
	v := voucher.Voucher{
		ShopID:        d.ShopID,
		PayValue:      *d.PayValue,
		ActualValue:   *d.ActualValue,
		Type:          d.Type,
		Status:        cmp.Or(d.Status, voucher.Listed),
		RefundExpired: true,
	}
	var badTitle, badSubTitle, badRules error
	v.Title, badTitle = input.Text("title", d.Title, 1, 255)
	v.SubTitle, badSubTitle = input.Text("subTitle", d.SubTitle, 0, 255)
	v.Rules, badRules = input.Text("rules", d.Rules, 0, 1024)
	return v, cmp.Or(
		badTitle, badSubTitle, badRules,
		input.Range("type", v.Type, voucher.Ordinary, voucher.FlashSale),
		input.Range("status", v.Status, voucher.Listed, voucher.Expired),
		input.Range("payValue", v.PayValue, 0, maxFen),
		input.Range("actualValue", v.ActualValue, 0, maxFen),
	)
}

// toSaleRow checks the fields that make the draft a flash sale.
func (d SaleDraft) toSaleRow() (inventory.SaleRow, error) {
	if d.Stock == nil {
		return inventory.SaleRow{}, input.Missing("stock")
	}
	row := inventory.SaleRow{
		Stock:            *d.Stock,
		PayWithinSeconds: d.PayWithinSeconds,
		OfferSeconds:     cmp.Or(d.OfferSeconds, defaultOfferSeconds),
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
		badBegin, badEnd, checkEndsAfterBegin(row), badRules,
		input.Range("payWithinSeconds", row.PayWithinSeconds, 0, maxPaySeconds),
		input.Range("offerSeconds", row.OfferSeconds, 1, maxOfferSeconds),
	)
}

func maxUnitsOf(row inventory.SaleRow) int64 {
	if row.HasDraw() {
		return draw.MaxUnits
	}
	return MaxUnits
}

func checkEndsAfterBegin(row inventory.SaleRow) error {
	if row.End.After(row.Begin) {
		return nil
	}
	return fault.Field("endTime", "必须晚于 beginTime", "must be after beginTime")
}
