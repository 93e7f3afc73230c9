package apptest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/ops/audit"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/testkit"
)

// Fields are those of a JSON body.
type Fields = map[string]any

// SaleBody describes a sale that is open for an hour, as changed by more.
func SaleBody(shopID int64, stock int, more ...Fields) Fields {
	body := Fields{
		"shopId": shopID, "title": "双人套餐", "payValue": 8000, "actualValue": 10000, "type": 1, "stock": stock,
		"beginTime": time.Now().Add(-time.Minute), "endTime": time.Now().Add(time.Hour),
	}
	for _, fields := range more {
		maps.Copy(body, fields)
	}
	return body
}

// Sale creates an open sale in a new shop, unless more names one.
func (s *Stack) Sale(api *API, stock int, more ...Fields) ident.Voucher {
	s.t.Helper()
	return Data[ident.Voucher](api.Call(s.Person(account.Admin), "POST /voucher/seckill", SaleBody(s.Shop(), stock, more...)))
}

// Buy tries once.
func (c *Client) Buy(who Person, voucherID ident.Voucher) Answer {
	c.t.Helper()
	return c.Call(who, fmt.Sprintf("POST /voucher-order/seckill/%d", voucherID), nil)
}

// BuyPatiently asks again, as a client should, until the answer is final or half a minute has passed.
func (c *Client) BuyPatiently(who Person, voucherID ident.Voucher) Answer {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		answer := c.Buy(who, voucherID)
		if (answer.Code != fault.Busy && answer.Code != fault.OutcomeUnknown) || time.Now().After(deadline) {
			return answer
		}
	}
}

// OrderID is the order that a purchase's answer names, whether new or held already, or 0.
func (a Answer) OrderID() ident.Order {
	var text string
	_ = json.Unmarshal(a.Data, &text)
	id, _ := strconv.ParseInt(text, 10, 64)
	return ident.Order(id)
}

// Crowd has each buyer buy patiently, many at a time, spread over the APIs. The answers are in the buyers' order.
func Crowd(voucherID ident.Voucher, buyers []Person, apis ...*API) []Answer {
	const atOnce = 200
	answers := make([]Answer, len(buyers))
	var crowd sync.WaitGroup
	for first := range atOnce {
		crowd.Go(func() {
			for i := first; i < len(buyers); i += atOnce {
				answers[i] = apis[i%len(apis)].BuyPatiently(buyers[i], voucherID)
			}
		})
	}
	crowd.Wait()
	return answers
}

// AwaitStored waits until the workers have emptied the first stream.
func (s *Stack) AwaitStored() {
	s.t.Helper()
	testkit.Eventually(s.t, "the stream is drained", func() bool {
		length, err := s.Redis.XLen(s.t.Context(), inventory.FirstStream).Result()
		return err == nil && length == 0
	})
}

// Audit fails the test unless the stores agree on a sale.
func (s *Stack) Audit(voucherID ident.Voucher) audit.SaleReport {
	s.t.Helper()
	report, err := audit.Auditor{DB: s.DB, Redis: s.Redis}.AuditSale(s.t.Context(), voucherID)
	Must(s.t, err)
	if !report.OK {
		s.t.Fatalf("the audit failed: %+v", report)
	}
	return report
}

// Told lists, in order of id, the orders that these answers told their buyers they have.
func Told(answers ...[]Answer) (ids []ident.Order) {
	for _, answer := range slices.Concat(answers...) {
		if id := answer.OrderID(); id != 0 {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// LiveOrders lists, in order of id, the orders of a sale that are live in MySQL.
func (s *Stack) LiveOrders(voucherID ident.Voucher) (ids []ident.Order) {
	s.t.Helper()
	const query = `SELECT id FROM tb_voucher_order WHERE voucher_id = ? AND live = 1 ORDER BY id`
	Must(s.t, s.DB.SelectContext(s.t.Context(), &ids, query, voucherID))
	return ids
}

// Watch reads a sale as its page does.
func (c *Client) Watch(voucherID ident.Voucher) sale.Live {
	c.t.Helper()
	return Data[sale.Live](c.Call(Nobody, fmt.Sprintf("GET /voucher/seckill/%d", voucherID), nil))
}
