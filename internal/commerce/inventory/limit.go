package inventory

import (
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
)

// MaxLimitPerUser is the most units that a sale can allow one buyer. Finding a buyer's orders in Redis takes one
// look-up for each.
const MaxLimitPerUser = 10

var errLimitInDraw = fault.Field("limitPerUser",
	"抽签每人只能中一件，限购数量必须为 1", "must be 1 in a draw, which gives each winner one unit")

// CheckLimit refuses a LimitPerUser that the sale cannot have.
func (r SaleRow) CheckLimit() error {
	if err := input.Range("limitPerUser", r.LimitPerUser, 1, MaxLimitPerUser); err != nil {
		return err
	}
	if r.HasDraw() && r.LimitPerUser > 1 {
		return errLimitInDraw
	}
	return nil
}

// AboveLimit refuses a purchase of a unit that the sale's limit does not allow.
func AboveLimit(limitPerUser int64) *fault.Error {
	return fault.Field("unit", "本场每人限购 %d 件", "is above this sale's limit of %d for each buyer", limitPerUser)
}
