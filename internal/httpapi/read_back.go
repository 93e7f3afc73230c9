package httpapi

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"

	"snapup/internal/commerce/catalogue"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/idempotency"
	"snapup/internal/platform/ident"
)

// A client may read an object, change some of it, and send all of it back. This file is about the fields that it cannot
// change that way. They are refused unless they are as they were read.

// stamps are what the server sets on a row. The course's own bodies have them, with any values.
var stamps = []string{"id", "createTime", "updateTime"}

var errStockIsNotSet = fault.Field("stock", "不能直接修改，请用 addStock", "cannot be set; use addStock")

// takingBack returns the route with these names in readBack.
func (r Route) takingBack(names ...[]string) Route {
	r.readBack = slices.Concat(names...)
	return r
}

func fieldNamesOf[Object any]() []string {
	return slices.Sorted(maps.Keys(jsonFieldsOf(reflect.TypeFor[Object]())))
}

// checkUnchanged refuses any field that was sent back with another value than it has in current.
// It passes over those that current lacks.
func (sent jsonObject) checkUnchanged(current map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if want, isFixed := current[name]; isFixed && !sent.has(name, want) {
			return fault.Field(name, "不能修改，只能是 %v", "cannot be changed from %v", want)
		}
	}
	return nil
}

func (sent jsonObject) has(name string, want any) bool {
	got := reflect.New(reflect.TypeOf(want))
	err := json.Unmarshal(convert(sent[name], reflect.TypeOf(want)), got.Interface())
	return err == nil && got.Elem().Interface() == want
}

// refuseSaleFields is for an ordinary voucher, whose sender may have meant a flash sale.
func refuseSaleFields(sent jsonObject) error {
	ofAnyVoucher := fieldNamesOf[catalogue.NewVoucher]()
	for _, name := range fieldNamesOf[catalogue.NewSale]() {
		if sent[name] != nil && !slices.Contains(ofAnyVoucher, name) {
			return catalogue.NotForOrdinary(name)
		}
	}
	return nil
}

// checkCopiedSale is for a new sale that is made from a reading of another.
func checkCopiedSale(sent jsonObject, typed catalogue.NewSale) error {
	implied := map[string]any{"withdrawn": typed.IsWithdrawn()}
	if typed.Stock != nil {
		implied["total"] = *typed.Stock
	}
	return sent.checkUnchanged(implied)
}

// checkVoucherReadBack is for an edit of a voucher or a sale.
func (s *Server) checkVoucherReadBack(ctx context.Context, id ident.Voucher) error {
	c := callOf(ctx)
	if len(c.readBack) == 0 || idempotency.Changed(ctx) {
		return nil
	}
	now, err := s.Editor.Read(ctx, c.staff, id)
	if err != nil {
		return err
	}
	fixed := map[string]any{
		"id": id, "voucherId": id, "shopId": now.ShopID, "shopName": now.ShopName, "type": now.Type, "status": now.Status,
	}
	if now.Live == nil {
		return cmp.Or(refuseSaleFields(c.readBack), c.readBack.checkUnchanged(fixed))
	}
	if sent := c.readBack["stock"]; sent != nil {
		// Buyers lower the stock between a reading and its return. A reading can be told by its total.
		var stock int64
		err := json.Unmarshal(convert(sent, reflect.TypeFor[int64]()), &stock)
		wasRead := c.readBack["total"] != nil && stock > now.Stock && stock <= now.Total
		if err != nil || (stock != now.Stock && !wasRead) {
			return errStockIsNotSet
		}
	}
	fixed["total"], fixed["withdrawn"], fixed["draw"] = now.Total, now.Withdrawn, now.Draw
	return c.readBack.checkUnchanged(fixed)
}
