// Package httpapi serves the features over HTTP: routes, access and the envelope.
package httpapi

import (
	"context"
	"io/fs"
	"net/netip"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/rs/zerolog"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/account/stafflog"
	"snapup/internal/commerce/catalogue"
	"snapup/internal/commerce/draw"
	"snapup/internal/commerce/eligibility"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/notice"
	"snapup/internal/commerce/order/actions"
	"snapup/internal/commerce/order/ingest"
	"snapup/internal/commerce/order/lookup"
	"snapup/internal/commerce/participant"
	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/purchase"
	"snapup/internal/commerce/report"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/commerce/webhook"
	"snapup/internal/ops/audit"
	"snapup/internal/ops/doctor"
	"snapup/internal/ops/health"
	"snapup/internal/ops/monitor"
	"snapup/internal/ops/privacy"
	"snapup/internal/platform/challenge"
	"snapup/internal/platform/idempotency"
	"snapup/internal/reviews/blog"
	"snapup/internal/reviews/follow"
	"snapup/internal/reviews/moderation"
	"snapup/internal/reviews/shop"
	"snapup/internal/reviews/upload"
)

// Services are what the routes call.
type Services struct {
	Log            zerolog.Logger
	TrustedProxies []netip.Prefix
	Origins        Origins
	Legal          LegalNotices
	// PublicURL is where shoppers reach the storefront, or "" if the operator has not said.
	PublicURL string
	// ChangesPerUser is how often one user may call each route that changes something, in changesPeriod.
	ChangesPerUser int
	// Ready fails while this instance should get no traffic.
	Ready func(context.Context) error

	Keys       *idempotency.Keys
	Challenges challenge.Issuer

	Sessions   *account.Sessions
	Roles      *account.Roles
	Accounts   *account.Accounts
	CheckIns   *account.CheckIns
	StaffLog   stafflog.Log
	APIKeys    apikey.Store
	KeyChecker *apikey.Checker
	Deleter    privacy.Deleter

	Shops      *shop.Shops
	Visitors   *shop.Visitors
	Posts      *blog.Posts
	Follows    *follow.Graph
	Uploads    *upload.Uploads
	Moderation moderation.Service
	// BuiltInImages are served under /imgs/ where the uploads have no such file.
	BuiltInImages fs.FS

	Listings     *catalogue.Listings
	Editor       catalogue.Editor
	LiveSales    *sale.LiveCache
	Purchases    *purchase.Service
	Waitlist     waitlist.Service
	Draws        *draw.Service
	Gate         *eligibility.Gate
	Participants participant.Service
	Notices      *notice.Service
	OrderFinder  *lookup.Finder
	OrderActions actions.Service
	Payments     *payment.Service
	PayMethods   []payment.Offer
	// DemoCheckout adds the routes that pay with no money.
	DemoCheckout bool
	Reports      *report.Reports
	Events       *event.Feed
	Webhooks     *webhook.Service

	Charts   *monitor.Charts
	Pipeline *ingest.Pipeline
	Replayer ingest.Worker
	Auditor  audit.Auditor
	Doctor   doctor.Doctor
	Health   *health.Counts
	// ShareHealth lets the doctor see this instance's latest counts.
	ShareHealth func(context.Context)

	// Demo is nil except under `snapup dev`.
	Demo *Demo
}

// Server is the API's http.Handler.
type Server struct {
	Services
	router    *chi.Mux
	api       huma.API
	routes    []Route
	hotRoutes []hotRoute
	outageLog zerolog.Logger
}

// New builds every route.
func New(services Services) *Server {
	s := &Server{Services: services}
	if s.Health == nil {
		s.Health = &health.Counts{}
	}
	s.router = s.newRouter()
	s.api = newReference(s.router)
	s.outageLog = services.Log.Sample(outageSampler())

	s.purchaseRoutes() // Hot routes are tried in the order in which they are added.
	s.probeRoutes()
	s.monitorRoutes()
	s.siteRoutes()
	s.userRoutes()
	s.orderRoutes()
	s.paymentRoutes()
	s.reportRoutes()
	s.staffLogRoutes()
	s.saleRoutes()
	s.waitingListRoutes()
	s.drawRoutes()
	s.eligibilityRoutes()
	s.noticeRoutes()
	s.voucherRoutes()
	s.uploadRoutes()
	s.shopRoutes()
	s.blogRoutes()
	s.commentRoutes()
	s.followRoutes()
	s.moderationRoutes()
	s.privacyRoutes()
	s.integrationRoutes()

	return s
}

// Routes lists every route with who may call it.
func (s *Server) Routes() []Route { return s.routes }
