package httpapi

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"snapup/internal/commerce/payment"
	"snapup/internal/commerce/sale"
	"snapup/internal/dev/demo"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/web"
)

type site struct {
	Dev           bool            `json:"dev" doc:"Whether this is snapup dev."`
	Now           apitime.Time    `json:"now" doc:"The server's clock, in its zone."`
	TimeZone      string          `json:"timeZone" doc:"The zone of calendar days, and of times sent without an offset." example:"Asia/Shanghai"`
	CodeChallenge bool            `json:"codeChallenge,omitzero" doc:"A login code is sent only for a solved challenge."`
	PayMethods    []payment.Offer `json:"payMethods" doc:"The ways to pay online. With none, buyers pay at the counter."`
	LegalNotices
	Demo *demo.Guide `json:"demo,omitempty" doc:"Only under snapup dev, on the demo data."`
}

// LegalNotices are where the operator's own texts are. The login page links to them.
type LegalNotices struct {
	TermsURL   string `json:"termsUrl,omitzero" name:"terms-url" help:"Your terms of service, which the login page links to." placeholder:"URL"`
	PrivacyURL string `json:"privacyUrl,omitzero" name:"privacy-url" help:"Your privacy notice, which the login page links to." placeholder:"URL"`
}

// Validate implements kong's check of flags.
func (n LegalNotices) Validate() error {
	for flag, address := range map[string]string{"--terms-url": n.TermsURL, "--privacy-url": n.PrivacyURL} {
		if _, err := input.Endpoint(flag, address); err != nil && address != "" {
			return err
		}
	}
	return nil
}

// Demo is what the routes need for the demo. It exists only under `snapup dev`.
type Demo struct {
	Crowds *demo.Crowds
	Guide  func(context.Context) (*demo.Guide, error)
}

func (s *Server) siteRoutes() {
	for _, pattern := range append(slices.Collect(maps.Keys(web.Pages)), web.AssetPrefix+"*") {
		s.router.Get(pattern, web.Serve)
	}
	s.router.Get("/sales/{id:[0-9]{1,18}}", s.serveSalePage)
	s.router.Get("/console/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/console")
		w.WriteHeader(http.StatusMovedPermanently)
	})

	handleHotTyped[none](s, newRoute("GET /site", Anyone, "Read the server's clock, and whether it is a demo"),
		func(hotRequest) (site, error) {
			answer := site{
				Dev: s.Demo != nil, TimeZone: calendar.Zone().String(), LegalNotices: s.Legal,
				CodeChallenge: s.Challenges.ChallengeLoginCodes, PayMethods: s.PayMethods,
			}
			if answer.Dev {
				ctx, cancel := context.WithTimeout(context.Background(), handlerTimeout)
				defer cancel()
				answer.Demo, _ = s.Demo.Guide(ctx) // The pages work without a guide, so a failure is ignored.
			}
			answer.Now = serverTime()
			return answer, nil
		})
	if s.Demo != nil {
		handle(s, writeRoute("POST /admin/sales/{id}/crowd", StaffOnly, actsAgain,
			"Send made-up buyers at a sale; only under snapup dev"),
			s.sendCrowd)
		handle(s, newRoute("GET /admin/sales/{id}/crowd", StaffOnly,
			"See how many units the fans and the scripts of that crowd have won; no data until it is over"),
			onManagedSale(s, func(_ context.Context, managed sale.Sale) (*demo.Outcome, error) {
				return s.Demo.Crowds.OutcomeOf(managed.ID), nil
			}))
	}
}

// serverTime is the clock that pages count down on.
func serverTime() apitime.Time { return apitime.Of(calendar.Now().Truncate(time.Millisecond)) }

type crowdRequest struct {
	ID   ident.Voucher `path:"id"`
	Body *demo.Crowd
}

func (s *Server) sendCrowd(ctx context.Context, in *crowdRequest) (demo.Dispatched, error) {
	managed, err := s.Editor.ManagedSale(ctx, callOf(ctx).staff, in.ID)
	if err != nil {
		return demo.Dispatched{}, err
	}
	return s.Demo.Crowds.Send(s, managed, *cmp.Or(in.Body, &demo.Crowd{}))
}
