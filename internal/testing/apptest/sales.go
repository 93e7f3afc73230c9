package apptest

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"snapup/internal/account"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/fault"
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
func (s *Stack) Sale(api *API, stock int, more ...Fields) int64 {
	s.t.Helper()
	return Data[int64](api.Call(s.Person(account.Admin), "POST /voucher/seckill", SaleBody(s.Shop(), stock, more...)))
}

// Buy tries once.
func (c *Client) Buy(who Person, voucherID int64) Answer {
	c.t.Helper()
	return c.Call(who, fmt.Sprintf("POST /voucher-order/seckill/%d", voucherID), nil)
}

// BuyPatiently asks again, as a client should, until the answer is final or half a minute has passed.
func (c *Client) BuyPatiently(who Person, voucherID int64) Answer {
	c.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		answer := c.Buy(who, voucherID)
		if (answer.Code != fault.Busy && answer.Code != fault.OutcomeUnknown) || time.Now().After(deadline) {
			return answer
		}
	}
}

// OrderID is the order that a purchase's answer names, whether new or held already, or 0.
func (a Answer) OrderID() int64 {
	var text string
	_ = json.Unmarshal(a.Data, &text)
	id, _ := strconv.ParseInt(text, 10, 64)
	return id
}

// Crowd has each buyer buy patiently, many at a time, spread over the APIs. The answers are in the buyers' order.
func Crowd(voucherID int64, buyers []Person, apis ...*API) []Answer {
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
		length, err := s.Redis.XLen(s.t.Context(), sale.FirstStream).Result()
		return err == nil && length == 0
	})
}

// Audit fails the test unless the stores agree on a sale.
func (s *Stack) Audit(voucherID int64) sale.Verdict {
	s.t.Helper()
	verdict, err := sale.Auditor{DB: s.DB, Redis: s.Redis}.Audit(s.t.Context(), voucherID)
	Must(s.t, err)
	if !verdict.OK {
		s.t.Fatalf("the audit failed: %+v", verdict)
	}
	return verdict
}
