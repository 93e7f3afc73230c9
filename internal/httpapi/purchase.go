package httpapi

import (
	"context"
	"strconv"
	"strings"

	"snapup/internal/commerce/eligibility"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
)

type purchaseInput struct {
	ID   ident.Voucher `path:"id"`
	Unit int           `query:"unit" doc:"Which of the buyer's units, from 1 (the default) to the sale's limitPerUser. Each can be held once."`
}

var errNoSuchUnit = fault.Field("unit", "必须是从 1 到本场每人限购数量（最多 %d）的整数",
	"must be a whole number from 1 to the sale's limitPerUser, which is at most %d", inventory.MaxLimitPerUser)

func (s *Server) purchaseRoutes() {
	buy := newRoute("POST /voucher-order/seckill/{id}", LoggedIn,
		"Buy one unit of a flash sale, and get the order's id")
	handleHot[purchaseInput, string](s, buy.handlerLooksUpToken().takingChallenge(), s.purchase)
}

// purchase gives the order's id as a string, because browsers round numbers that large.
func (s *Server) purchase(r hotRequest, out []byte) ([]byte, error) {
	key, err := idempotency.ParseKey(r.header(idempotency.Header))
	if err != nil {
		return out, err
	}
	unit, err := unitAskedFor(r)
	if err != nil {
		return out, err
	}
	orderID, err := s.Purchases.Buy(context.Background(), ident.Voucher(r.id), unit, r.token, key,
		func() eligibility.Evidence { return s.evidenceOf(r) })
	out = append(out, '"')
	out = strconv.AppendInt(out, int64(orderID), 10)
	return append(out, '"'), err
}

// unitAskedFor is stricter than a shopper's query usually is. To take an unclear unit for the first would tell a buyer
// who wants another that they have it already.
func unitAskedFor(r hotRequest) (inventory.Unit, error) {
	var rawQuery string
	if r.routed != nil {
		rawQuery = r.routed.URL.RawQuery
	} else {
		rawQuery = string(r.conn.URI().QueryString())
	}
	if rawQuery == "" {
		return inventory.FirstUnit, nil
	}
	var isGiven bool
	for parameter := range strings.SplitSeq(rawQuery, "&") {
		switch name, _, _ := strings.Cut(parameter, "="); {
		case name == "unit" && isGiven:
			return 0, errRepeated(name)
		case name == "unit":
			isGiven = true
		case strings.EqualFold(name, "unit") || strings.EqualFold(name, "units"):
			return 0, errUnknownName(name, "参数", "parameter", []string{"unit"})
		}
	}
	unit, exists := inventory.UnitNumbered(r.query("unit"))
	if isGiven && !exists {
		return 0, errNoSuchUnit
	}
	return unit, nil
}
