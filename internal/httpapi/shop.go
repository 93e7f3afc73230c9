package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"

	"snapup/internal/shop"
)

type shopsOfType struct {
	TypeID  int64      `query:"typeId" required:"true"`
	X       coordinate `query:"x" doc:"Longitude. With y, lists only the shops within 5 km, each with its distance."`
	Y       coordinate `query:"y" doc:"Latitude."`
	SortBy  string     `query:"sortBy" doc:"comments, score or distance. Default: distance with coordinates, otherwise id."`
	Current int        `query:"current" doc:"Page number, from 1."`
}

type shopsNamed struct {
	Name    string `query:"name" doc:"Any part of the name; blank matches all."`
	Current int    `query:"current" doc:"Page number, from 1."`
}

type shopDays struct {
	ID   int64 `path:"id"`
	Days int   `query:"days" doc:"From 1 to 90. Default: 14."`
}

func (s *Server) shopRoutes() {
	handleHot[none, []shop.Type](s, newRoute("GET /shop-type/list", Anyone, "List the types of shop"), s.listShopTypes)
	handleHot[byID, shop.Shop](s, newRoute("GET /shop/{id}", Anyone, "Read a shop, which counts as a visit"), s.readShop)

	handle(s, newRoute("GET /shop/of/type", Anyone, "List a type's shops, 5 a page"),
		func(ctx context.Context, in *shopsOfType) ([]shop.Shop, error) {
			return s.Shops.ByType(ctx, shop.TypeQuery{
				TypeID: in.TypeID, X: in.X.given, Y: in.Y.given, SortBy: in.SortBy, Current: in.Current,
			})
		})
	handle(s, newRoute("GET /shop/of/name", Anyone, "Find shops by name, 10 a page"),
		func(ctx context.Context, in *shopsNamed) ([]shop.Shop, error) {
			return s.Shops.ByName(ctx, in.Name, in.Current)
		})
	handle(s, newRoute("POST /shop", AdminOnly, "Create a shop and return its id"),
		func(ctx context.Context, in *struct{ Body shop.Fields }) (int64, error) {
			return s.Shops.Create(ctx, in.Body)
		})
	handle(s, newRoute("PUT /shop", StaffOnly, "Change the fields of a shop that are sent and not null"),
		func(ctx context.Context, in *struct{ Body shop.Edit }) (none, error) {
			return none{}, s.Shops.Update(ctx, callOf(ctx).staff, in.Body)
		})
	handle(s, newRoute("GET /admin/shops", StaffOnly, "List the caller's shops, 20 a page"),
		func(ctx context.Context, in *shopsNamed) ([]shop.Shop, error) {
			return s.Shops.Managed(ctx, callOf(ctx).staff, in.Name, in.Current)
		})
	handle(s, newRoute("GET /admin/shops/{id}/visitors", StaffOnly, "Count a shop's distinct visitors a day, ending with today"),
		func(ctx context.Context, in *shopDays) ([]shop.DailyVisitors, error) {
			return s.Visitors.Daily(ctx, callOf(ctx).staff, in.ID, in.Days)
		})
}

func (s *Server) listShopTypes(w http.ResponseWriter, r *http.Request) {
	s.Sessions.Renew(tokenOf(r))
	types, err := s.Shops.TypesJSON(r.Context())
	s.answerEncoded(w, r, types, err)
}

func (s *Server) readShop(w http.ResponseWriter, r *http.Request) {
	token := tokenOf(r)
	s.Sessions.Renew(token)
	id, err := strconv.ParseInt(chi.URLParam(r, "id"), 10, 64)
	if err != nil {
		refuseMalformedID(w, r)
		return
	}
	found, err := s.Shops.JSON(r.Context(), id)
	if err == nil {
		address := s.clientAddr(context.WithValue(r.Context(), callKey{}, &call{request: r}))
		s.Visitors.Record(id, token, address, r.UserAgent())
	}
	s.answerEncoded(w, r, found, err)
}

var envelopeStart, envelopeEnd = []byte(`{"success":true,"data":`), []byte(`}`)

// answerEncoded sends data that is JSON already, or else err.
func (s *Server) answerEncoded(w http.ResponseWriter, r *http.Request, data []byte, err error) {
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	writeJSON(w, envelopeStart)
	_, _ = w.Write(data)
	_, _ = w.Write(envelopeEnd)
}

// coordinate is a query parameter that tells 0 from being left out.
type coordinate struct {
	value float64
	given *float64
}

func (c *coordinate) Receiver() reflect.Value { return reflect.ValueOf(&c.value).Elem() }

func (c *coordinate) OnParamSet(isSet bool, _ any) {
	if isSet {
		c.given = &c.value
	}
}

func (coordinate) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeNumber} }
