package paysdk_test

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"snapup/internal/dev/standin"
	"snapup/internal/platform/alipay"
	"snapup/internal/platform/wechatpay"
	"snapup/internal/testing/paytest"
)

const (
	number = "PAYMENT0001"
	title  = "双人套餐 100% 好吃 & “实惠”"
)

type object = map[string]any

// ask runs ask.js, and reads its answer into output.
func ask(t *testing.T, provider string, input object, output any) {
	t.Helper()
	question, err := json.Marshal(input)
	paytest.Must(t, err)
	var complaint bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", "ask.js", provider)
	// With no other variables, no proxy can come between an SDK and the stand-in.
	node.Env = []string{"PATH=" + os.Getenv("PATH"), "TZ=Asia/Shanghai"}
	node.Stdin, node.Stderr = bytes.NewReader(question), &complaint
	answer, err := node.Output()
	if err != nil {
		t.Fatalf("%v (`make test` installs Node.js and the SDKs)\n%s", err, &complaint)
	}
	paytest.Must(t, json.Unmarshal(answer, output))
}

func TestAlipaysSDKAgrees(t *testing.T) {
	for _, usesCertificates := range []bool{false, true} {
		t.Run(fmt.Sprint("certificates=", usesCertificates), func(t *testing.T) {
			t.Parallel()
			s := paytest.Start(t, "alipay")
			if usesCertificates {
				paytest.Must(t, s.UseCertificates())
			}
			var settings alipay.Settings
			s.Configure(&settings)
			client, err := alipay.New(settings)
			paytest.Must(t, err)
			link, err := client.PayURL(alipay.Order{
				Number: number, Title: title, Note: "snapup-1-2-3", Fen: 8001, ExpiresAt: time.Now().Add(time.Hour),
				OnPhone: true, NotifyURL: "https://shop.example/payment/alipay", ReturnURL: "https://shop.example/#/orders/1",
			})
			paytest.Must(t, err)
			s.SetDelivery(standin.Held)
			paytest.Must(t, s.Pay(link))
			paytest.Must(t, s.RefundFromDashboard(link, 1))
			forged, err := s.Forgeries(link)
			paytest.Must(t, err)

			var forms []string
			var ours []bool
			for _, n := range append(s.TakeHeld(), forged...) {
				_, form := n.Request()
				_, err := client.ReadNotification(form)
				// The SDK checks only the signature, and leaves the app's id to its caller.
				forms, ours = append(forms, string(form)), append(ours, err == nil || strings.Contains(err.Error(), "app"))
			}
			address, err := url.Parse(link)
			paytest.Must(t, err)
			parameters := map[string]string{}
			for name, values := range address.Query() {
				parameters[name] = values[0]
			}
			var sdk struct {
				Link     map[string]string
				Verdicts []bool
				Status   string
			}
			ask(t, "alipay",
				object{"settings": settings, "link": parameters, "notifications": forms, "paidNumber": number}, &sdk)

			if diff := cmp.Diff(sdk.Link, parameters); diff != "" {
				t.Errorf("the SDK signs another link:\n%s", diff)
			}
			if want := []bool{true, true, false, false, false, true}; !cmp.Equal(sdk.Verdicts, want) || !cmp.Equal(ours, want) {
				t.Errorf("of the notifications, the SDK believes %v and we believe %v", sdk.Verdicts, ours)
			}
			if sdk.Status != "TRADE_SUCCESS" {
				t.Errorf("the stand-in tells the SDK %q", sdk.Status)
			}
		})
	}
}

func TestWeChatPaysSDKAgrees(t *testing.T) {
	t.Parallel()
	s := paytest.Start(t, "wechatpay")
	var settings wechatpay.Settings
	s.Configure(&settings)
	requests := make(chan *http.Request, 1)
	relayed := settings
	relayed.WechatpayURL = paytest.Relay(t, s, func(answer *http.Response, body []byte) []byte {
		requests <- answer.Request
		return body
	})
	client, err := wechatpay.New(relayed)
	paytest.Must(t, err)
	bridge, err := client.OpenJSAPI(t.Context(), wechatpay.Order{
		Number: number, Title: title, Fen: 8001, ExpiresAt: time.Now().Add(time.Hour),
		NotifyURL: "https://shop.example/payment/wechatpay",
	}, "oBuyer")
	paytest.Must(t, err)
	request := <-requests
	authorization := request.Header.Get("Authorization")
	field := func(name string) string {
		return regexp.MustCompile(name + `="(.*?)"`).FindStringSubmatch(authorization)[1]
	}
	s.SetDelivery(standin.Held)
	paytest.Must(t, s.Pay(number))
	checkout, err := s.Checkout(number)
	paytest.Must(t, err)
	var notified struct{ Resource object }
	_, notification := s.TakeHeld()[0].Request()
	paytest.Must(t, json.Unmarshal(notification, &notified))

	providerKey, err := rsa.GenerateKey(rand.Reader, 2048)
	paytest.Must(t, err)
	toPEM := func(label string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
	}
	var sdk struct {
		Authorization, PaySign, Body, Decrypted, State string
		Header                                         map[string]string
	}
	ask(t, "wechatpay", object{
		"settings": settings, "paidNumber": number, "bridge": bridge, "standInResource": notified.Resource,
		"providerKey": toPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(providerKey)),
		"transaction": `{"mchid":"` + settings.WechatpayMerchantID + `","attach":"备注","amount":{"total":8001}}`,
		"request": object{
			"method": request.Method, "uri": request.URL.RequestURI(), "body": checkout.Fields["body"],
			"timestamp": field("timestamp"), "nonce": field("nonce_str"),
		},
	}, &sdk)

	if sdk.Authorization != authorization {
		t.Errorf("the SDK sends\n%s\nand we send\n%s", sdk.Authorization, authorization)
	}
	if sdk.PaySign != bridge.Signature {
		t.Error("the SDK signs the bridge's parameters differently")
	}
	if sdk.State != "SUCCESS" || !strings.Contains(sdk.Decrypted, checkout.Charge) {
		t.Errorf("the stand-in tells the SDK %q, and notifies it of %s", sdk.State, sdk.Decrypted)
	}

	settings.WechatpayPublicKey = toPEM("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&providerKey.PublicKey))
	client, err = wechatpay.New(settings)
	paytest.Must(t, err)
	header := http.Header{"Wechatpay-Serial": {settings.WechatpayPublicKeyID}}
	for name, value := range sdk.Header {
		header.Set(name, value)
	}
	read, err := client.ReadNotification(t.Context(), header, []byte(sdk.Body))
	paytest.Must(t, err)
	if read.Payment.Note != "备注" || read.Payment.Amount.Fen != 8001 {
		t.Errorf("the SDK's notification reads as %+v", read.Payment)
	}
	_, err = client.ReadNotification(t.Context(), header, []byte(sdk.Body+" "))
	paytest.Fails(t, err, "signature")
}
