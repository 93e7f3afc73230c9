package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/report"
)

const (
	longestExport = 2 * time.Hour
	// A statement reads every line of its period, so few may run at once, and each may take longer than other calls.
	longestStatement = time.Minute
	statementsAtOnce = 4
)

func (s *Server) reportRoutes() {
	handle(s, newRoute("GET /admin/orders", StaffOnly, "Find orders, newest first").forKeys(apikey.Orders),
		func(ctx context.Context, in *report.Filter) ([]order.Record, error) {
			return s.Reports.Search(ctx, callOf(ctx).staff, *in)
		})
	handle(s, newRoute("GET /admin/orders/timeline", StaffOnly,
		"See what happened to one buyer's orders, newest first").forKeys(apikey.Orders),
		func(ctx context.Context, in *report.Buyer) ([]report.TimelineEvent, error) {
			return s.Reports.Timeline(ctx, callOf(ctx).staff, *in)
		})
	handle(s, newRoute("GET /admin/orders/daily", StaffOnly, "Count orders and revenue by day, oldest first").forKeys(apikey.Orders),
		func(ctx context.Context, in *struct {
			ShopID int64 `query:"shopId"`
			Days   int   `query:"days" doc:"From 1 to 90; 14 by default."`
		},
		) ([]report.Day, error) {
			return s.Reports.Daily(ctx, callOf(ctx).staff, in.ShopID, in.Days)
		})

	statement := newRoute("GET /admin/statement", StaffOnly,
		"See what a shop has earned and refunded, by day of redemption").forKeys(apikey.Orders)
	statement.Timeout, statement.AtOnce = longestStatement, statementsAtOnce
	handle(s, statement, func(ctx context.Context, in *struct {
		report.Period
		Current int `query:"current" doc:"The page of lines, from 1."`
	},
	) (report.Statement, error) {
		return s.Reports.Statement(ctx, callOf(ctx).staff, in.Period, in.Current)
	})

	handleDownload(s, "GET /admin/orders/export", "Download the orders that a search finds, as CSV", s.Reports.Export)
	handleDownload(s, "GET /admin/statement/export", "Download a shop's statement as CSV", s.Reports.ExportStatement)
}

// handleDownload adds a route that sends the file which prepare makes of its input.
func handleDownload[Input any](
	s *Server, pattern, summary string,
	prepare func(context.Context, account.Staff, Input, report.Language) (*report.Download, error),
) {
	route := newRoute(pattern, StaffOnly, summary).forKeys(apikey.Orders)
	route.Timeout, route.Logged = longestExport, true
	handleRaw(s, route, func(ctx context.Context, in *Input) (*huma.StreamResponse, error) {
		c := callOf(ctx)
		language := report.Language(wantsEnglish(c.request.Header.Get("Accept-Language")))
		file, err := prepare(ctx, c.staff, *in, language)
		if err != nil {
			return nil, err
		}
		return &huma.StreamResponse{Body: func(hctx huma.Context) {
			_, w := humachi.Unwrap(hctx)
			s.sendDownload(ctx, w, file)
		}}, nil
	})
}

func (s *Server) sendDownload(ctx context.Context, w http.ResponseWriter, file *report.Download) {
	defer file.Close()
	c := callOf(ctx)
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="`+file.Name+`"`)
	w.Header().Set("Cache-Control", "no-store")
	if c.isHead() {
		_ = http.NewResponseController(w).Flush() // This sends the headers of an answer of unknown length.
		return
	}
	if err := file.Write(ctx, w); err != nil {
		c.action.end(s.refusalOf(c.request, err).Code, nil)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler) // a broken transfer is the only failure that a client can still be told of
	}
}
