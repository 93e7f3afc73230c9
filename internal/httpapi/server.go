// Package httpapi serves the features over HTTP: routes, access and the envelope.
package httpapi

import (
	"context"
	"io/fs"
	"net/http"
	"net/netip"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/account/stafflog"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/report"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/ops/doctor"
	"snapup/internal/ops/monitor"
	"snapup/internal/reviews/blog"
	"snapup/internal/reviews/follow"
	"snapup/internal/reviews/shop"
	"snapup/internal/reviews/upload"
)

// Services are what the routes call.
type Services struct {
	Log            zerolog.Logger
	TrustedProxies []netip.Prefix
	// ChangesPerUser is how often one user may call each route that changes something, in changesPeriod.
	ChangesPerUser int
	// Ready fails while this instance should get no traffic.
	Ready func(context.Context) error

	Charts   *monitor.Charts
	Pipeline *monitor.Pipeline
	Replayer order.Worker
	Doctor   doctor.Doctor

	Sessions *account.Sessions

	Roles *account.Roles

	Accounts *account.Accounts
	CheckIns *account.CheckIns
	Sales    *sale.Service
	Vouchers *voucher.Service
	Orders   order.Book

	Payments *payment.Service
	// DemoCheckout adds the routes that pay with no money.
	DemoCheckout bool
	Reports      *report.Reports
	StaffLog     stafflog.Log
	Uploads      *upload.Uploads
	// BuiltInImages are served under /imgs/ where the uploads have no such file.
	BuiltInImages fs.FS

	Shops    *shop.Shops
	Visitors *shop.Visitors

	Posts   *blog.Posts
	Follows *follow.Graph

	Demo *Demo
}

// Server is the API's http.Handler.
type Server struct {
	Services
	router    *chi.Mux
	api       huma.API
	routes    []Route
	hotRoutes []hotRoute
	clientIP  func(http.Handler) http.Handler
	outageLog zerolog.Logger
}

// New builds every route.
func New(services Services) *Server {
	s := &Server{Services: services}
	s.router = s.newRouter()
	s.api = newReference(s.router)
	s.clientIP = clientIPMiddleware(services.TrustedProxies)
	s.outageLog = services.Log.Sample(outageSampler())

	s.probeRoutes()
	s.monitorRoutes()
	s.siteRoutes()
	s.userRoutes()
	s.purchaseRoutes()
	s.orderRoutes()
	s.paymentRoutes()
	s.reportRoutes()
	s.staffLogRoutes()
	s.saleRoutes()
	s.voucherRoutes()
	s.uploadRoutes()
	s.shopRoutes()
	s.blogRoutes()
	s.commentRoutes()
	s.followRoutes()

	return s
}

// Routes lists every route with who may call it.
func (s *Server) Routes() []Route { return s.routes }
