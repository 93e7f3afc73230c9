package payment

import (
	"encoding/json"
	"errors"
	"net/netip"
	"testing"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/paytest"
)

const (
	adapterPrice = 8001
	adapterSite  = storefront("https://shop.example")
)

var adapterOrder = inventory.Reservation{OrderID: 1 << 60, UserID: 2, VoucherID: 3}

// adapter is Alipay or WeChat Pay, its stand-in and one open checkout, with no database.
type adapter struct {
	Provider
	t       *testing.T
	standIn *standin.Server
	payment Payment
	opened  Opened
}

func adapterSettings(s *standin.Server) (settings struct {
	AlipaySettings
	WeChatPaySettings
},
) {
	settings.WechatpayMethods = []string{"h5", "native", "jsapi"}
	s.Configure(&settings)
	return settings
}

func newAdapter(t *testing.T, name string) *adapter {
	t.Parallel()
	a := &adapter{t: t, standIn: paytest.Start(t, name)}
	a.standIn.SetDelivery(standin.Held)
	settings := adapterSettings(a.standIn)
	newProvider := settings.AlipaySettings.provider
	if name == weChatPayName {
		newProvider = settings.WeChatPaySettings.provider
	}
	var err error
	a.Provider, err = newProvider(string(adapterSite))
	paytest.Must(t, err)
	paytest.Must(t, a.open(a.Offers()[0].Method, time.Hour))
	return a
}

func forBothAdapters(t *testing.T, test func(*testing.T, *adapter)) {
	for _, name := range []string{alipayName, weChatPayName} {
		t.Run(name, func(t *testing.T) { test(t, newAdapter(t, name)) })
	}
}

func (a *adapter) open(method Method, life time.Duration) (err error) {
	id := adapterSite.newPaymentID(adapterOrder.OrderID)
	a.opened, err = a.Open(a.t.Context(), Checkout{
		PaymentID: id, Reservation: adapterOrder, Title: "双人套餐", Amount: adapterPrice,
		Payer:     Payer{Method: method, OpenID: "oBuyer", Addr: netip.MustParseAddr("203.0.113.7")},
		ExpiresAt: time.Now().Add(life), ReturnURL: adapterSite.pageOf(adapterOrder.OrderID),
	})
	a.payment = Payment{ID: id, Session: a.opened.Session, Amount: adapterPrice, ExpiresAt: a.opened.ExpiresAt, State: paid}
	return err
}

func (a *adapter) pay() { paytest.Must(a.t, a.standIn.Pay(a.opened.Target)) }

func (a *adapter) refundAtProvider(fen int64) {
	paytest.Must(a.t, a.standIn.RefundFromDashboard(a.payment.ID, fen))
}

func (a *adapter) expectRefund(want Refund) {
	a.t.Helper()
	a.payment.State = refunding
	if got, err := a.Refund(a.t.Context(), a.payment); got != want || err != nil {
		a.t.Fatalf("the refund is %+v (%v), want %+v", got, err, want)
	}
}

func (a *adapter) expectStanding(want Standing) {
	a.t.Helper()
	if got, err := a.Standing(a.t.Context(), a.payment); got != want || err != nil {
		a.t.Fatalf("the standing is %+v (%v), want %+v", got, err, want)
	}
}

func (a *adapter) expectRefunds(count int, fen int64) {
	a.t.Helper()
	if c, err := a.standIn.Checkout(a.payment.ID); c.Refunds != count || c.Refunded != fen {
		a.t.Fatalf("%d refunds gave back %d fen (%v), want %d and %d", c.Refunds, c.Refunded, err, count, fen)
	}
}

func (a *adapter) expectClose(want progress) {
	a.t.Helper()
	if got, err := a.Close(a.t.Context(), a.payment); got.Progress != want || err != nil {
		a.t.Fatalf("closing gives %+v (%v), want the progress %d", got, err, want)
	}
}

func TestAdaptersOpenEveryMethodWithinTheProvidersLimits(t *testing.T) {
	forBothAdapters(t, func(t *testing.T, a *adapter) {
		paytest.Must(t, a.CheckCredentials(t.Context()))
		for _, offer := range a.Offers() {
			for _, life := range []time.Duration{time.Second, 30 * 24 * time.Hour} {
				paytest.Must(t, a.open(offer.Method, life))
				if !a.opened.ReuseUntil.Before(a.opened.ExpiresAt) {
					t.Errorf("%s is given out again after it has expired", offer.Method)
				}
				if offer.Method == WeChatJSAPI {
					paytest.Must(t, json.Unmarshal([]byte(a.opened.Target), &map[string]string{}))
				}
				a.pay()
				header, body := a.standIn.TakeHeld()[0].Request()
				notified, err := a.ReadNotification(t.Context(), header, body)
				paytest.Must(t, err)
				asked, err := a.LookUp(t.Context(), a.payment)
				paytest.Must(t, err)
				if asked.Progress != succeeded || asked.Amount != adapterPrice || asked.Currency != currency ||
					asked.Charge != notified.Charge || !asked.PaidAt.Equal(notified.PaidAt) || notified.Reference != "" {
					t.Errorf("%s is notified as %+v and found as %+v", offer.Method, notified, asked)
				}
			}
		}
		forged, err := a.standIn.Forgeries(a.payment.ID)
		paytest.Must(t, err)
		for _, n := range forged {
			header, body := n.Request()
			if _, err := a.ReadNotification(t.Context(), header, body); fault.CodeOf(err) != fault.Invalid {
				t.Errorf("a notification that is %s gives %v", n.Kind, err)
			}
		}
	})
}

func TestAdaptersCallACheckoutClosedOnlyOnceItCannotBePaid(t *testing.T) {
	forBothAdapters(t, func(t *testing.T, a *adapter) {
		if !a.standIn.ClosesUnvisited {
			a.expectClose(pending)
			late := a.payment
			late.ExpiresAt = time.Now().Add(-time.Second)
			if receipt, err := a.Close(t.Context(), late); receipt.Progress != failed {
				t.Errorf("a link that has expired gives %+v (%v)", receipt, err)
			}
		}
		paytest.Must(t, a.standIn.Visit(a.opened.Target))
		a.expectClose(failed)
		a.expectClose(failed)
		if err := a.standIn.Pay(a.opened.Target); !errors.Is(err, standin.ErrNotPayable) {
			t.Error("paying after that gives", err)
		}

		paytest.Must(t, a.open(a.Offers()[0].Method, time.Hour))
		paytest.Must(t, a.standIn.BeginPaying(a.opened.Target))
		a.expectClose(pending)
		a.pay()
		a.expectClose(succeeded)
		a.refundAtProvider(0)
		a.expectClose(succeeded)
	})
}

func TestAdaptersRefundOnceWhateverGoesWrong(t *testing.T) {
	forBothAdapters(t, func(t *testing.T, a *adapter) {
		a.pay()
		a.standIn.Fail(standin.RefundCall, standin.LackFunds, 1)
		a.expectRefund(Refund{Progress: failed, Cause: map[string]string{
			alipayName: "ACQ.SELLER_BALANCE_NOT_ENOUGH", weChatPayName: "NOT_ENOUGH",
		}[a.Name()]})
		a.payment.RefundRound++

		a.standIn.BeginRefundsAs(standin.Pending)
		a.expectRefund(Refund{Progress: pending})
		a.expectRefund(Refund{Progress: pending})
		paytest.Must(t, a.standIn.EndRefund(a.payment.ID, standin.Failed))
		if outcome, err := a.Refund(t.Context(), a.payment); outcome.Progress != failed {
			t.Fatalf("a refund that has failed is %+v (%v)", outcome, err)
		}
		a.payment.RefundRound++
		a.expectStanding(Standing{})

		a.standIn.BeginRefundsAs(standin.Succeeded)
		for _, fault := range []standin.Fault{standin.FailBefore, standin.FailAfter} {
			a.standIn.Fail(standin.RefundCall, fault, 1)
			if outcome, err := a.Refund(t.Context(), a.payment); err == nil {
				t.Fatalf("%s gives %+v", fault, outcome)
			}
		}
		a.expectRefund(Refund{Progress: succeeded})
		a.expectStanding(Standing{Returned: adapterPrice})
		a.expectRefunds(2, adapterPrice)
	})
}

func TestAdaptersRefundWhatAnUnnotifiedRefundHasLeftOnceItIsBilled(t *testing.T) {
	forBothAdapters(t, func(t *testing.T, a *adapter) {
		a.pay()
		a.refundAtProvider(100)
		a.payment.State = refunding
		if outcome, err := a.Refund(t.Context(), a.payment); outcome.Progress != pending || err != nil {
			t.Fatalf("before the bill, the refund is %+v (%v)", outcome, err)
		}
		a.standIn.Age(72 * time.Hour)
		a.expectRefund(Refund{Progress: succeeded})
		a.expectRefund(Refund{Progress: succeeded})
		a.expectRefunds(2, adapterPrice)
	})
}

func TestAlipaysPartialRefundIsKnownFromItsNotification(t *testing.T) {
	a := newAdapter(t, alipayName)
	a.pay()
	a.refundAtProvider(100)
	header, body := a.standIn.TakeHeld()[1].Request()
	n, err := a.ReadNotification(t.Context(), header, body)
	paytest.Must(t, err)
	a.payment.addReferences(n.Reference)
	a.expectStanding(Standing{Returned: 100})
	a.expectRefund(Refund{Progress: succeeded})
	a.expectRefunds(2, adapterPrice)
}

func TestWeChatPaysUnexplainedRefundStopsTheCodeUntilItIsBilled(t *testing.T) {
	a := newAdapter(t, weChatPayName)
	a.pay()
	a.expectStanding(Standing{})
	a.refundAtProvider(100)
	a.expectStanding(Standing{Returning: adapterPrice})
	a.standIn.Age(72 * time.Hour)
	a.standIn.Fail(standin.ListCall, standin.FailBefore, 1)
	a.expectStanding(Standing{Returning: adapterPrice})
	a.expectStanding(Standing{Returned: 100})
	downloads := a.standIn.Calls(standin.ListCall)
	a.expectStanding(Standing{Returned: 100})
	if again := a.standIn.Calls(standin.ListCall) - downloads; again != 0 {
		t.Errorf("the bills were asked for %d more times", again)
	}
}

func TestWeChatPaysAbnormalRefundIsStillOnItsWay(t *testing.T) {
	a := newAdapter(t, weChatPayName)
	a.pay()
	a.standIn.BeginRefundsAs(standin.Pending)
	a.expectRefund(Refund{Progress: pending})
	paytest.Must(t, a.standIn.StrandRefund(a.payment.ID))
	a.expectRefund(Refund{Progress: pending, Cause: "ABNORMAL"})
	a.expectStanding(Standing{Returning: adapterPrice})
	paytest.Must(t, a.standIn.EndRefund(a.payment.ID, standin.Succeeded))
	a.expectRefund(Refund{Progress: succeeded})
}

func TestAdaptersListAPeriodFromTheBills(t *testing.T) {
	forBothAdapters(t, func(t *testing.T, a *adapter) {
		a.pay()
		a.expectRefund(Refund{Progress: succeeded})
		a.standIn.Age(72 * time.Hour)
		now := time.Now()
		records, err := a.Records(t.Context(), now.AddDate(0, 0, -5), now.Add(time.Hour))
		paytest.Must(t, err)
		records.addRefunds()
		if len(records.Checkouts) != 1 || records.Checkouts[0].Reservation != adapterOrder ||
			records.Checkouts[0].standing != (Standing{Returned: adapterPrice}) || records.Until.After(time.Now()) {
			t.Errorf("the records are %+v", records)
		}
		records, err = a.Records(t.Context(), now.Add(-71*time.Hour), now)
		if err != nil || len(records.Checkouts)+len(records.Refunds) > 0 {
			t.Errorf("a later period has %+v (%v)", records, err)
		}
		longAgo := now.AddDate(-2, 0, 0)
		if records, err := a.Records(t.Context(), time.Unix(0, 0), longAgo); !records.From.After(longAgo) {
			t.Errorf("a period without bills is not named: %+v (%v)", records, err)
		}
	})
}

func TestWeChatPayNamesWhatItCannotBeUsedWith(t *testing.T) {
	a := newAdapter(t, weChatPayName)
	a.standIn.Fail(standin.OpenCall, standin.Refuse, 1)
	if refusal, _ := errors.AsType[declined](a.open(WeChatQR, time.Hour)); refusal.Cause != "NO_AUTH" {
		t.Errorf("a method that is not turned on gives %+v", refusal)
	}
	settings := adapterSettings(a.standIn).WeChatPaySettings
	_, err := settings.provider("http://shop.example")
	paytest.Fails(t, err, "https://")
	settings.WechatpayMethods = []string{"Native", "app"}
	_, err = settings.provider(string(adapterSite))
	paytest.Fails(t, err, "--wechatpay-methods")
}
