package report

import (
	"context"
	"strings"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/input"
	"snapup/internal/reviews/shop"
)

const maxStatementDays = 366

// Period names a statement.
type Period struct {
	ShopID int64  `query:"shopId" doc:"Required."`
	From   string `query:"from" doc:"The first day, as in 2030-01-31. By default the first of the last day's month."`
	To     string `query:"to" doc:"The last day; today by default. A period has at most 366 days."`
}

// period is a Period that has been checked.
type period struct {
	shopID   int64
	shopName string
	// from and to are the first and the last day, as YYYY-MM-DD.
	from, to string
	// start is the first instant of the period, and end the first after it.
	start, end time.Time
}

func (r *Reports) periodOf(ctx context.Context, by account.Staff, asked Period) (period, error) {
	if asked.ShopID == 0 {
		return period{}, input.Missing("shopId")
	}
	if err := by.MayManage(asked.ShopID); err != nil {
		return period{}, err
	}
	from, to, err := asked.days()
	if err != nil {
		return period{}, err
	}
	names, err := shop.NamesByID(ctx, r.db, []int64{asked.ShopID})
	if err != nil {
		return period{}, err
	}
	if len(names) == 0 {
		return period{}, shop.ErrNotFound
	}
	return period{
		shopID: asked.ShopID, shopName: names[asked.ShopID], from: from.Format(time.DateOnly), to: to.Format(time.DateOnly),
		start: calendar.StartOf(from, calendar.Zone()), end: calendar.StartOf(to.AddDate(0, 0, 1), calendar.Zone()),
	}, nil
}

// days returns the first and the last day, each as midnight in UTC.
func (p Period) days() (from, to time.Time, err error) {
	to = calendar.LastDays(1)[0]
	if strings.TrimSpace(p.To) != "" {
		if to, err = input.Date("to", p.To); err != nil {
			return from, to, err
		}
	}
	from = to.AddDate(0, 0, 1-to.Day())
	if strings.TrimSpace(p.From) != "" {
		if from, err = input.Date("from", p.From); err != nil {
			return from, to, err
		}
	}
	switch {
	case from.After(to):
		err = fault.Field("from", "不能晚于最后一天（%s）", "must not be after the last day, %s", to.Format(time.DateOnly))
	case !to.Before(from.AddDate(0, 0, maxStatementDays)):
		err = fault.Field("from", "一份对账单最多 %d 天", "a statement covers at most %d days", maxStatementDays)
	}
	return from, to, err
}
