package alipay_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"snapup/internal/dev/standin"
	"snapup/internal/platform/alipay"
	"snapup/internal/platform/paykit"
	"snapup/internal/testing/paytest"
)

const price = 8001

type shop struct {
	*alipay.Client
	t        *testing.T
	alipay   *standin.Server
	settings alipay.Settings
}

func newShop(t *testing.T, prepare ...func(*standin.Server) error) *shop {
	t.Parallel()
	s := &shop{t: t, alipay: paytest.Start(t, "alipay")}
	for _, step := range prepare {
		paytest.Must(t, step(s.alipay))
	}
	s.alipay.SetDelivery(standin.Held)
	s.alipay.Configure(&s.settings)
	s.Client = s.clientWith(func(*alipay.Settings) {})
	return s
}

func (s *shop) clientWith(change func(*alipay.Settings)) *alipay.Client {
	settings := s.settings
	change(&settings)
	client, err := alipay.New(settings)
	paytest.Must(s.t, err)
	return client
}

// through gives a client whose answers are rewritten.
func (s *shop) through(rewrite func(body []byte) []byte) *alipay.Client {
	relay := paytest.Relay(s.t, s.alipay, func(_ *http.Response, body []byte) []byte { return rewrite(body) })
	return s.clientWith(func(settings *alipay.Settings) { settings.AlipayURL = relay })
}

func (s *shop) link(number string) string {
	link, err := s.PayURL(alipay.Order{
		Number: number, Title: "双人套餐🍲 A/B, " + strings.Repeat("长", 99), Note: "note", Fen: price,
		ExpiresAt: time.Now().Add(time.Hour),
		NotifyURL: "https://shop.example/payment/alipay", ReturnURL: "https://shop.example/#/orders/1",
	})
	paytest.Must(s.t, err)
	return link
}

func (s *shop) pay(number string) { paytest.Must(s.t, s.alipay.Pay(s.link(number))) }

func (s *shop) expect(number string, state alipay.State) {
	s.t.Helper()
	if trade, err := s.Query(s.t.Context(), number); err != nil || trade.State != state || trade.Fen != price {
		s.t.Fatalf("the trade is %+v (%v), want the state %d", trade, err, state)
	}
}

func isFinal(err error) bool {
	refusal, is := errors.AsType[*alipay.Refusal](err)
	return is && refusal.IsFinal()
}

func TestATradeExistsOnlyOnceTheBuyerOpensIt(t *testing.T) {
	s := newShop(t)
	link := s.link("A")
	_, queried := s.Query(t.Context(), "A")
	if closed := s.Close(t.Context(), "A"); !errors.Is(queried, alipay.ErrNoTrade) || !errors.Is(closed, alipay.ErrNoTrade) {
		t.Fatal(queried, closed)
	}
	paytest.Must(t, s.alipay.Visit(link))
	s.expect("A", alipay.Waiting)
	paytest.Must(t, s.Close(t.Context(), "A"))
	s.expect("A", alipay.Closed)
	if err := s.alipay.Pay(link); !errors.Is(err, standin.ErrNotPayable) {
		t.Fatal("paying a closed trade gives", err)
	}
}

func TestAFullyRefundedTradeIsNotTakenForAnUnpaidOne(t *testing.T) {
	s := newShop(t, (*standin.Server).UseCertificates)
	s.pay("A")
	if err := s.Close(t.Context(), "A"); !isFinal(err) {
		t.Fatal("closing a paid trade gives", err)
	}
	for number, fen := range map[string]int64{"R0": 1, "R1": price - 1} {
		s.expect("A", alipay.Paid)
		if isDone, err := s.Refund(t.Context(), "A", number, fen); !isDone {
			t.Fatal("the refund is not done:", err)
		}
	}
	s.expect("A", alipay.Refunded)
}

func TestARefundThatGoesWrongIsMadeOnceUnderItsNumber(t *testing.T) {
	for _, fault := range []standin.Fault{
		standin.Hang, standin.AnswerLate, standin.ActLate, standin.FailBefore, standin.FailAfter, standin.LackFunds,
	} {
		t.Run(string(fault), func(t *testing.T) {
			s := newShop(t)
			s.pay("A")
			s.alipay.Fail(standin.RefundCall, fault, 1)
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			if fault == standin.Hang || fault == standin.AnswerLate || fault == standin.ActLate {
				go paytest.AfterCall(s.alipay, standin.RefundCall, giveUp)
			}
			if isDone, err := s.Refund(ctx, "A", "R0", 100); isDone || err == nil || isFinal(err) != (fault == standin.LackFunds) {
				t.Fatal(isDone, err)
			}
			s.alipay.Heal()
			isDone, err := s.Refund(t.Context(), "A", "R0", 100)
			if checkout, _ := s.alipay.Checkout("A"); !isDone || checkout.Refunded != 100 {
				t.Fatalf("%d fen went back (%v, %v)", checkout.Refunded, isDone, err)
			}
		})
	}
}

func TestSuccessWithoutAFundChangeIsNoRefund(t *testing.T) {
	s := newShop(t)
	s.pay("A")
	s.alipay.BeginRefundsAs(standin.Pending)
	if isDone, err := s.Refund(t.Context(), "A", "R0", price); isDone || err != nil {
		t.Fatal(isDone, err)
	}
}

func TestAnswersThatAlipayDidNotGiveAreRefused(t *testing.T) {
	s := newShop(t)
	s.pay("A")
	s.pay("B")
	replace := func(old, with string) func([]byte) []byte {
		return func(body []byte) []byte { return bytes.ReplaceAll(body, []byte(old), []byte(with)) }
	}
	whole := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }
	for _, wrong := range []struct {
		rewrite func([]byte) []byte
		want    string
	}{
		{replace("80.01", "80.02"), "signature"},
		{replace(`"sign"`, `"other"`), "signature"},
		{whole(`{"alipay_trade_query_response":{"code":"40004","sub_code":"ACQ.TRADE_NOT_EXIST"}}`), "signature"},
		{whole(`{"error_response":{"code":"20000","sub_code":"ACQ.TRADE_NOT_EXIST"}}`), "Alipay says"},
		{whole(`{}`), "no result"},
		{whole(`<html>`), "no answer of Alipay's"},
		{whole(strings.Repeat(" ", paykit.MaxAnswerBytes+1)), "longer than"},
	} {
		_, err := s.through(wrong.rewrite).Query(t.Context(), "A")
		paytest.Fails(t, err, wrong.want)
	}

	var once sync.Once
	var first []byte
	replaying := s.through(func(body []byte) []byte {
		once.Do(func() { first = body })
		return first
	})
	_, err := replaying.Query(t.Context(), "A")
	paytest.Must(t, err)
	_, err = replaying.Query(t.Context(), "B")
	paytest.Fails(t, err, `about "A"`)
}

func TestOnlyAlipaysNotificationsForThisAppAreRead(t *testing.T) {
	s := newShop(t)
	s.pay("A")
	paytest.Must(t, s.alipay.RefundFromDashboard("A", 100))
	for i, n := range s.alipay.TakeHeld() {
		_, form := n.Request()
		trade, err := s.ReadNotification(form)
		if err != nil || trade.State != alipay.Paid || trade.Fen != price || trade.RefundedFen != int64(100*i) ||
			(trade.RefundNumber != "") != (i == 1) || time.Since(trade.PaidAt).Abs() > time.Hour {
			t.Errorf("notification %d is %+v (%v)", i, trade, err)
		}
		_, err = s.ReadNotification(append(form, "&out_trade_no=B"...))
		paytest.Fails(t, err, "twice")
	}
	forged, err := s.alipay.Forgeries("A")
	paytest.Must(t, err)
	for _, n := range forged {
		_, form := n.Request()
		if _, err := s.ReadNotification(form); err == nil {
			t.Errorf("one that is %s is believed", n.Kind)
		}
	}
}

func TestBillsListTheWantedChargesAndRefunds(t *testing.T) {
	s := newShop(t)
	s.pay("A")
	s.pay("OTHER")
	paytest.Must(t, s.alipay.RefundFromDashboard("A", 100))
	s.alipay.Age(72 * time.Hour)
	var entries []paykit.BillEntry
	for daysAgo := 4; daysAgo > 1; daysAgo-- {
		listed, err := s.Bill(t.Context(), time.Now().AddDate(0, 0, -daysAgo), func(n string) bool { return n == "A" })
		paytest.Must(t, err)
		entries = append(entries, listed...)
	}
	checkout, _ := s.alipay.Checkout("A")
	if len(entries) != 2 || entries[0].IsRefund || entries[0].Fen != price || entries[0].Note != "note" ||
		entries[0].Charge != checkout.Charge || (time.Since(entries[0].Time)-72*time.Hour).Abs() > time.Hour ||
		!entries[1].IsSettled || entries[1].Fen != 100 || entries[1].RefundNumber == "" {
		t.Fatalf("the bills list %+v", entries)
	}
}

func TestMixedUpSettingsAreNamed(t *testing.T) {
	s := newShop(t, (*standin.Server).UseCertificates)
	appKeys, err := paykit.ReadKeys("", s.settings.AlipayAppCert)
	paytest.Must(t, err)
	alipayKeys, err := paykit.ReadKeys("", s.settings.AlipayPublicKey)
	paytest.Must(t, err)
	bare := func(keys paykit.Keys) string {
		return base64.StdEncoding.EncodeToString(x509.MarshalPKCS1PublicKey(keys.Public))
	}
	for want, change := range map[string]func(*alipay.Settings){
		"--alipay-app-id must be":                         func(s *alipay.Settings) { s.AlipayAppID = "" },
		"the account's PID":                               func(s *alipay.Settings) { s.AlipayAppID = "2088000000000001" },
		"--alipay-private-key is a public key":            func(s *alipay.Settings) { s.AlipayPrivateKey = bare(appKeys) },
		"--alipay-public-key is the app's own public key": func(s *alipay.Settings) { s.AlipayPublicKey = bare(appKeys) },
		"--alipay-public-key is a private key":            func(s *alipay.Settings) { s.AlipayPublicKey = s.AlipayPrivateKey },
		"must be alipayCertPublicKey_RSA2.crt":            func(s *alipay.Settings) { s.AlipayPublicKey = s.AlipayRootCert },
		"--alipay-app-cert is not the certificate":        func(s *alipay.Settings) { s.AlipayAppCert = s.AlipayPublicKey },
		"--alipay-root-cert is required":                  func(s *alipay.Settings) { s.AlipayRootCert = "" },
		"--alipay-root-cert is no root":                   func(s *alipay.Settings) { s.AlipayRootCert = s.AlipayPublicKey },
	} {
		settings := s.settings
		change(&settings)
		_, err := alipay.New(settings)
		paytest.Fails(t, err, want)
	}

	// Only Alipay can tell that these are wrong.
	paytest.Must(t, s.Check(t.Context()))
	for want, change := range map[string]func(*alipay.Settings){
		"check --alipay-app-id": func(s *alipay.Settings) { s.AlipayAppID = "2021000000000009" },
		"the app is in certificate mode": func(s *alipay.Settings) {
			s.AlipayPublicKey, s.AlipayAppCert, s.AlipayRootCert = bare(alipayKeys), "", ""
		},
	} {
		paytest.Fails(t, s.clientWith(change).Check(t.Context()), want)
	}
	paytest.Must(t, s.alipay.RotateCertificate())
	paytest.Fails(t, s.Check(t.Context()), "download alipayCertPublicKey_RSA2.crt again")
}
