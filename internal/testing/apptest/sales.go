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

// Fields are the fields of a JSON body.
type Fields = map[string]any

// SaleBody returns the request body for a sale that is open for the next hour. more adds or replaces fields.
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

// Sale creates an open sale. It belongs to a new shop, unless more has a shopId.
func (s *Stack) Sale(api *API, stock int, more ...Fields) ident.Voucher {
	s.t.Helper()
	admin := s.Person(account.Admin)
	return Data[ident.Voucher](api.Call(admin, "POST /voucher/seckill", SaleBody(s.Shop(), stock, more...)))
}

// Buy sends one purchase and returns its answer, even if that is busy.
func (c *Client) Buy(who Person, voucherID ident.Voucher) Answer {
	c.t.Helper()
	return c.Call(who, fmt.Sprintf("POST /voucher-order/seckill/%d", voucherID), nil)
}

// BuyPatiently repeats a purchase while the answer is busy or outcome_unknown, as a client should. It gives up after
// a minute and returns the last answer. The pause doubles each time, because a crowd that keeps asking at full speed
// leaves a small machine no time to end the outage.
func (c *Client) BuyPatiently(who Person, voucherID ident.Voucher) Answer {
	c.t.Helper()
	return patiently(func() Answer { return c.Buy(who, voucherID) })
}

// BuyUnit is BuyPatiently for one of the buyer's units, which count from 1.
func (c *Client) BuyUnit(who Person, voucherID ident.Voucher, unit int, headers ...string) Answer {
	c.t.Helper()
	return patiently(func() Answer {
		return c.Call(who, fmt.Sprintf("POST /voucher-order/seckill/%d?unit=%d", voucherID, unit), nil, headers...)
	})
}

func patiently(buy func() Answer) Answer {
	deadline := time.Now().Add(time.Minute)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		answer := buy()
		if (answer.Code != fault.Busy && answer.Code != fault.OutcomeUnknown) || time.Now().After(deadline) {
			return answer
		}
		time.Sleep(pause)
	}
}

// OrderID returns the order that a purchase's answer names, whether it is new or was bought earlier. It returns 0 if
// the answer names none.
func (a Answer) OrderID() ident.Order {
	var text string
	_ = json.Unmarshal(a.Data, &text)
	id, _ := strconv.ParseInt(text, 10, 64)
	return ident.Order(id)
}

// Crowd calls BuyPatiently for each buyer, many at a time, spread over the APIs. It returns the answers in the order of
// the buyers.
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

// Told returns the ids of the orders that these answers name, sorted and without repeats.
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
	const query = `SELECT id FROM tb_voucher_order WHERE voucher_id = ? AND live IS NOT NULL ORDER BY id`
	Must(s.t, s.DB.SelectContext(s.t.Context(), &ids, query, voucherID))
	return ids
}

// Watch reads a sale as its page does.
func (c *Client) Watch(voucherID ident.Voucher) sale.Live {
	c.t.Helper()
	return Data[sale.Live](c.Call(Nobody, fmt.Sprintf("GET /voucher/seckill/%d", voucherID), nil))
}
