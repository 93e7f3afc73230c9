package voucher

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/platform/apitime"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// Terms say when and where a voucher can be used. The zero value allows any time, at the voucher's own shop.
type Terms struct {
	ValidFrom  apitime.Time `json:"validFrom,omitzero" db:"valid_from" doc:"The first instant at which it can be used."`
	ValidUntil apitime.Time `json:"validUntil,omitzero" db:"valid_until" doc:"The last instant at which it can be used."`
	ValidDays  Weekdays     `json:"validDays,omitzero" db:"valid_days" doc:"The days on which it can be used, from 1 for Monday to 7 for Sunday. Left out, every day."`

	RefundExpired bool    `json:"refundExpired" db:"refund_expired" doc:"An order that is unused after validUntil is refunded by itself."`
	ShopIDs       ShopIDs `json:"shopIds,omitzero" db:"shop_ids" doc:"All the shops that take it. Left out, only shopId does."`
}

// HasExpired reports whether the validity is over.
func (t Terms) HasExpired(now time.Time) bool {
	return !t.ValidUntil.IsZero() && now.Truncate(time.Millisecond).After(t.ValidUntil.Time)
}

// IsExpiredForRefund reports whether the voucher's unused orders are to be refunded because its validity is over.
func (t Terms) IsExpiredForRefund(now time.Time) bool { return t.RefundExpired && t.HasExpired(now) }

// ExpiredForRefund lists, in order of id, the vouchers for which IsExpiredForRefund holds both at now and by MySQL's
// clock. One wrong clock therefore refunds nothing early.
func ExpiredForRefund(ctx context.Context, db sqlx.QueryerContext, now time.Time) (ids []ident.Voucher, err error) {
	err = sqlx.SelectContext(ctx, db, &ids, `
		SELECT id FROM tb_voucher WHERE valid_until < NOW(3) AND valid_until < ? AND refund_expired ORDER BY id`,
		now.Truncate(time.Millisecond))
	return ids, err
}

// NextUse returns the first instant from now on at which the voucher can be used, if there is one.
func (t Terms) NextUse(now time.Time) (next time.Time, exists bool) {
	next = now
	if next.Before(t.ValidFrom.Time) {
		next = t.ValidFrom.Time
	}
	next = next.In(calendar.Zone())
	for !t.ValidDays.Has(next.Weekday()) {
		year, month, day := next.Date()
		next = calendar.StartOf(time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC), calendar.Zone())
	}
	return next, !t.HasExpired(next)
}

// CheckHasUseLeft refuses to take money for a voucher that can never be used from now on.
func (t Terms) CheckHasUseLeft(now time.Time) error {
	if _, exists := t.NextUse(now); exists {
		return nil
	}
	return fault.New(fault.Ended, "该券已过期，或有效期内已没有可用的日子", "The voucher has expired, or has no day of use left")
}

// Unusable is the data of the refusal of a voucher that cannot be used now.
type Unusable struct {
	// Reason is expired, not_yet_valid or wrong_day.
	Reason  string       `json:"reason"`
	NextUse apitime.Time `json:"nextUse,omitzero"`
}

// CheckUsable refuses a voucher that cannot be used now. The refusal says why, and when it can be used.
func (t Terms) CheckUsable(now time.Time) error {
	next, exists := t.NextUse(now)
	days := []any{t.ValidDays.chinese(), t.ValidDays.english()}
	switch {
	case t.HasExpired(now):
		return fault.New(fault.WrongState, "该券已过期，有效期至 %s", "The voucher has expired; it was valid until %s",
			onClock(t.ValidUntil.Time)).WithData(Unusable{Reason: "expired"})
	case !exists:
		return fault.New(fault.WrongState, "该券仅限%[1]s使用，在 %[3]s 到期前已没有可用的日子",
			"The voucher is good only on %[2]s, and no such day is left before it expires at %[3]s",
			append(days, onClock(t.ValidUntil.Time))...).WithData(Unusable{Reason: "wrong_day"})
	case now.Before(t.ValidFrom.Time):
		return fault.New(fault.WrongState, "该券尚未生效，%s 起可用", "The voucher is not valid yet; it can be used from %s",
			onClock(next)).WithData(Unusable{"not_yet_valid", apitime.Of(next)})
	case next.After(now):
		return fault.New(fault.WrongState, "该券仅限%[1]s使用，下次可用是 %[3]s",
			"The voucher is good only on %[2]s; it can next be used on %[3]s",
			append(days, next.Format(time.DateOnly))...).WithData(Unusable{"wrong_day", apitime.Of(next)})
	}
	return nil
}

func onClock(t time.Time) string { return t.In(calendar.Zone()).Format("2006-01-02 15:04") }

// Shops returns all the shops that take the voucher.
func (v Voucher) Shops() []int64 {
	if len(v.ShopIDs) == 0 {
		return []int64{v.ShopID}
	}
	return v.ShopIDs
}

// NarrowedField names a term in which v gives a buyer less than before did, or returns "" if there is none.
func (v Voucher) NarrowedField(before Voucher) string {
	lacksShop := func(id int64) bool { return !slices.Contains(v.Shops(), id) }
	switch {
	case v.ValidFrom.After(before.ValidFrom.Time):
		return "validFrom"
	case !v.ValidUntil.IsZero() && (before.ValidUntil.IsZero() || v.ValidUntil.Before(before.ValidUntil.Time)):
		return "validUntil"
	case !v.ValidDays.hasAllOf(before.ValidDays):
		return "validDays"
	case slices.ContainsFunc(before.Shops(), lacksShop):
		return "shopIds"
	case before.RefundExpired && !v.RefundExpired && !v.ValidUntil.IsZero():
		return "refundExpired"
	}
	return ""
}
