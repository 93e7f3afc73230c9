package wechatpay_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"snapup/internal/dev/standin"
	"snapup/internal/platform/paykit"
	"snapup/internal/platform/wechatpay"
	"snapup/internal/testing/paytest"
)

const (
	price     = 8001
	number    = "PAYMENT1"
	notifyURL = "https://shop.example/payment/wechatpay"
)

type shop struct {
	*wechatpay.Client
	t        *testing.T
	wechat   *standin.Server
	settings wechatpay.Settings
}

func newShop(t *testing.T, prepare ...func(*standin.Server) error) *shop {
	t.Parallel()
	s := &shop{t: t, wechat: paytest.Start(t, "wechatpay")}
	for _, step := range prepare {
		paytest.Must(t, step(s.wechat))
	}
	s.wechat.SetDelivery(standin.Held)
	s.wechat.Configure(&s.settings)
	s.Client = s.clientWith(func(*wechatpay.Settings) {})
	return s
}

func (s *shop) clientWith(change func(*wechatpay.Settings)) *wechatpay.Client {
	settings := s.settings
	change(&settings)
	client, err := wechatpay.New(settings)
	paytest.Must(s.t, err)
	return client
}

// through gives a client whose answers are rewritten.
func (s *shop) through(rewrite func(*http.Response, []byte) []byte) *wechatpay.Client {
	relay := paytest.Relay(s.t, s.wechat, rewrite)
	return s.clientWith(func(settings *wechatpay.Settings) { settings.WechatpayURL = relay })
}

func order(number string) wechatpay.Order {
	return wechatpay.Order{
		Number: number, Title: "双人套餐🍲,`" + strings.Repeat("长", 99), Note: "note", Fen: price,
		ExpiresAt: time.Now().Add(time.Hour).UTC(), NotifyURL: notifyURL,
	}
}

func (s *shop) pay(number string) {
	s.t.Helper()
	code, err := s.OpenNative(s.t.Context(), order(number))
	paytest.Must(s.t, err)
	paytest.Must(s.t, s.wechat.Pay(code))
}

func (s *shop) refund(ctx context.Context) (wechatpay.Refund, error) {
	return s.Refund(ctx, wechatpay.RefundRequest{
		Number: "R0", PaymentNumber: number, Fen: 100, PaidFen: price, NotifyURL: notifyURL,
	})
}

func (s *shop) read(n standin.Notification) (wechatpay.Notification, error) {
	header, body := n.Request()
	return s.ReadNotification(s.t.Context(), header, body)
}

func isFinal(err error) bool {
	refusal, is := errors.AsType[*wechatpay.Refusal](err)
	return is && refusal.IsFinal()
}

func TestEachWayToPayOpensAndCloses(t *testing.T) {
	s := newShop(t)
	link, err := s.OpenH5(t.Context(), order("BY_LINK"), netip.MustParseAddr("::ffff:203.0.113.7"), "https://shop.example/#/1")
	paytest.Must(t, err)
	checkout, err := s.wechat.Checkout(link)
	paytest.Must(t, err)
	if link != checkout.URL+"&redirect_url=https%3A%2F%2Fshop.example%2F%23%2F1" ||
		checkout.Fields["payer_client_ip"] != "203.0.113.7" {
		t.Errorf("the link is %s, for %v", link, checkout.Fields)
	}
	_, err = s.OpenH5(t.Context(), order("NO_ADDRESS"), netip.Addr{}, "")
	paytest.Fails(t, err, "IP address")
	bridge, err := s.OpenJSAPI(t.Context(), order("IN_WECHAT"), "oBuyer")
	paytest.Must(t, err)
	paytest.Must(t, s.wechat.Pay(bridge.Package))

	paytest.Must(t, s.Close(t.Context(), "BY_LINK"))
	if err := s.Close(t.Context(), "IN_WECHAT"); !isFinal(err) {
		t.Error("closing a paid order gives", err)
	}
	for number, want := range map[string]wechatpay.State{"BY_LINK": wechatpay.Closed, "IN_WECHAT": wechatpay.Paid} {
		if payment, err := s.Query(t.Context(), number); payment.State != want {
			t.Errorf("%s is %+v (%v)", number, payment, err)
		}
	}
	if _, err := s.Query(t.Context(), "UNKNOWN"); !errors.Is(err, wechatpay.ErrNoPayment) {
		t.Error("an unknown payment gives", err)
	}
}

func TestARefundThatGoesWrongIsMadeOnceUnderItsNumber(t *testing.T) {
	for _, fault := range []standin.Fault{
		standin.Hang, standin.AnswerLate, standin.ActLate, standin.FailBefore, standin.FailAfter, standin.LackFunds,
	} {
		t.Run(string(fault), func(t *testing.T) {
			s := newShop(t)
			s.pay(number)
			if _, err := s.QueryRefund(t.Context(), "R0"); !errors.Is(err, wechatpay.ErrNoRefund) {
				t.Fatal("an unknown refund gives", err)
			}
			s.wechat.Fail(standin.RefundCall, fault, 1)
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			if fault == standin.Hang || fault == standin.AnswerLate || fault == standin.ActLate {
				go paytest.AfterCall(s.wechat, standin.RefundCall, giveUp)
			}
			if _, err := s.refund(ctx); err == nil || isFinal(err) != (fault == standin.LackFunds) {
				t.Fatal(err)
			}
			s.wechat.Heal()
			refund, err := s.refund(t.Context())
			if checkout, _ := s.wechat.Checkout(number); refund.Status != wechatpay.RefundSucceeded || checkout.Refunded != 100 {
				t.Fatalf("%d fen went back (%+v, %v)", checkout.Refunded, refund, err)
			}
		})
	}
}

func TestAnswersThatWeChatPayDidNotGiveAreRefused(t *testing.T) {
	s := newShop(t)
	s.pay(number)
	withHeader := func(name, value string) func(*http.Response, []byte) []byte {
		return func(answer *http.Response, body []byte) []byte {
			answer.Header.Set(name, value)
			return body
		}
	}
	for want, rewrite := range map[string]func(*http.Response, []byte) []byte{
		"the wrong key":         func(_ *http.Response, b []byte) []byte { return bytes.ReplaceAll(b, []byte("8001"), []byte("8002")) },
		"longer than":           func(*http.Response, []byte) []byte { return make([]byte, paykit.MaxAnswerBytes+1) },
		"headers are missing":   withHeader("Wechatpay-Signature", ""),
		"this machine's clock":  withHeader("Wechatpay-Timestamp", "1700000000"),
		"names the public key":  withHeader("Wechatpay-Serial", "PUB_KEY_ID_2"),
		"unknown or has expire": withHeader("Wechatpay-Serial", "AB12"),
		"status 404": func(answer *http.Response, _ []byte) []byte {
			answer.StatusCode, answer.Header = http.StatusNotFound, http.Header{}
			return []byte("<html>")
		},
	} {
		_, err := s.through(rewrite).Query(t.Context(), number)
		paytest.Fails(t, err, want)
	}
}

func TestOnlyWeChatPaysNotificationsForThisMerchantAreRead(t *testing.T) {
	for name, prepare := range map[string][]func(*standin.Server) error{
		"public key": nil, "certificates": {(*standin.Server).UseCertificates},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, prepare...)
			s.pay(number)
			s.wechat.BeginRefundsAs(standin.Failed)
			_, err := s.refund(t.Context())
			paytest.Must(t, err)
			held := s.wechat.TakeHeld()
			if n, err := s.read(held[0]); err != nil || n.Payment.Amount.Fen != price || n.Payment.State != wechatpay.Paid {
				t.Errorf("the payment reads as %+v (%v)", n.Payment, err)
			}
			if n, err := s.read(held[1]); err != nil || n.Refund.Number != "R0" || n.Refund.Status != wechatpay.RefundClosed {
				t.Errorf("the refund reads as %+v (%v)", n.Refund, err)
			}
			for range 3 {
				forged, err := s.wechat.Forgeries(number)
				paytest.Must(t, err)
				for _, n := range forged {
					if _, err := s.read(n); err == nil {
						t.Errorf("one that is %s is believed", n.Kind)
					}
				}
			}
			if downloads := s.wechat.Calls(standin.ListCall); downloads > 2 {
				t.Errorf("made-up serials led to %d downloads", downloads)
			}
		})
	}
}

func TestANewPlatformCertificateIsDownloadedOnce(t *testing.T) {
	s := newShop(t, (*standin.Server).UseCertificates)
	s.pay(number)
	signedWithOld := s.wechat.TakeHeld()[0]
	paytest.Must(t, s.wechat.RotateCertificate())

	s.wechat.Fail(standin.ListCall, standin.Refuse, 1)
	if _, err := s.Query(t.Context(), number); err == nil || isFinal(err) {
		t.Fatal("a refusal to give the certificates makes a query give", err)
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := s.Query(t.Context(), number); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	_, err := s.read(signedWithOld)
	paytest.Must(t, err)
	if downloads := s.wechat.Calls(standin.ListCall); downloads != 3 {
		t.Errorf("there were %d downloads, want the first, the refused one and one more", downloads)
	}
}

func TestBillsListTheWantedChargesAndRefunds(t *testing.T) {
	s := newShop(t)
	s.pay(number)
	s.pay("ANOTHER")
	_, err := s.refund(t.Context())
	paytest.Must(t, err)
	s.wechat.Age(72 * time.Hour)
	var entries []paykit.BillEntry
	isWanted := func(n string) bool { return n != "ANOTHER" }
	for daysAgo := 4; daysAgo > 1; daysAgo-- {
		listed, err := s.Bill(t.Context(), time.Now().AddDate(0, 0, -daysAgo), isWanted)
		paytest.Must(t, err)
		entries = append(entries, listed...)
	}
	checkout, _ := s.wechat.Checkout(number)
	if len(entries) != 2 || entries[0].IsRefund || entries[0].Fen != price || entries[0].Note != "note" ||
		entries[0].Charge != checkout.Charge || (time.Since(entries[0].Time)-72*time.Hour).Abs() > time.Hour ||
		!entries[1].IsRefund || entries[1].IsSettled || entries[1].Fen != 100 || entries[1].RefundNumber != "R0" {
		t.Fatalf("the bills list %+v", entries)
	}

	// The file changes between the signed hash and the download.
	changing := s.through(func(_ *http.Response, body []byte) []byte {
		s.wechat.Age(time.Second)
		return body
	})
	_, err = changing.Bill(t.Context(), entries[0].Time, isWanted)
	paytest.Fails(t, err, "reading WeChat Pay's bill")

	early := s.through(func(answer *http.Response, _ []byte) []byte {
		answer.StatusCode, answer.Header = http.StatusBadRequest, http.Header{}
		return []byte(`{"code":"STATEMENT_CREATING","message":"账单生成中"}`)
	})
	if _, err := early.Bill(t.Context(), entries[0].Time, isWanted); !errors.Is(err, paykit.ErrBillNotReady) {
		t.Error("a bill that is being made gives", err)
	}
}

func TestMixedUpSettingsAreNamed(t *testing.T) {
	s := newShop(t)
	for want, change := range map[string]func(*wechatpay.Settings){
		"--wechatpay-merchant-id must be":         func(s *wechatpay.Settings) { s.WechatpayMerchantID = s.WechatpayAppID },
		"--wechatpay-app-id must be":              func(s *wechatpay.Settings) { s.WechatpayAppID = s.WechatpayMerchantID },
		"belongs to the merchant 1900000001":      func(s *wechatpay.Settings) { s.WechatpayMerchantID = "1900000002" },
		"--wechatpay-private-key is a public key": func(s *wechatpay.Settings) { s.WechatpayPrivateKey = s.WechatpayCert },
		"--wechatpay-cert is not the certificate": func(s *wechatpay.Settings) { s.WechatpayCert = s.WechatpayPublicKey },
		"32 characters, and has 31":               func(s *wechatpay.Settings) { s.WechatpayAPIKey = s.WechatpayAPIKey[1:] },
		"is the merchant's own key":               func(s *wechatpay.Settings) { s.WechatpayPublicKey = s.WechatpayCert },
		"--wechatpay-public-key is required":      func(s *wechatpay.Settings) { s.WechatpayPublicKey = "" },
		"--wechatpay-public-key-id must be":       func(s *wechatpay.Settings) { s.WechatpayPublicKeyID = "" },
	} {
		settings := s.settings
		change(&settings)
		_, err := wechatpay.New(settings)
		paytest.Fails(t, err, want)
	}

	keys, err := paykit.ReadKeys("", s.settings.WechatpayCert)
	paytest.Must(t, err)
	paytest.Must(t, s.clientWith(func(s *wechatpay.Settings) {
		s.WechatpayCert = fmt.Sprintf(" serial=% x\n", keys.Certificates[0].SerialNumber.Bytes())
		s.WechatpayAPIKey += "\r\n"
	}).Check(t.Context()))

	// Only WeChat Pay can tell that these are wrong.
	withoutPublicKey := func(s *wechatpay.Settings) { s.WechatpayPublicKey, s.WechatpayPublicKeyID = "", "" }
	paytest.Fails(t, s.clientWith(withoutPublicKey).Check(t.Context()), "--wechatpay-public-key-id")
	otherSerial := s.clientWith(func(s *wechatpay.Settings) { s.WechatpayCert = strings.Repeat("A", 40) })
	paytest.Fails(t, otherSerial.Check(t.Context()), "SIGN_ERROR")
	paytest.Must(t, s.wechat.UseCertificates())
	paytest.Must(t, s.clientWith(withoutPublicKey).Check(t.Context()))
	otherAPIKey := s.clientWith(func(s *wechatpay.Settings) { s.WechatpayAPIKey = strings.Repeat("2", 32) })
	paytest.Fails(t, otherAPIKey.Check(t.Context()), "not the APIv2 key")
}
