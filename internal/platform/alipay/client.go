// Package alipay is a client for Alipay's web payments, through its gateway and with RSA2 signatures.
// Amounts are in fen.
package alipay

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"snapup/internal/platform/paykit"
)

// The gateway's codes. Any other means that the request never reached the product.
const (
	codeSuccess  = "10000"
	codeBusiness = "40004"
)

// ErrSignature means that a message is not from Alipay, or that the key to check it with is the wrong one.
var ErrSignature = errors.New("the signature does not match --alipay-public-key")

// Client calls Alipay for one app. It is safe for concurrent use.
type Client struct {
	appID, gateway string
	privateKey     *rsa.PrivateKey
	alipayKey      *rsa.PublicKey
	// The rest is set only in certificate mode. certificates are by their flags.
	appSerial, rootSerial, alipaySerial string
	certificates                        map[string]*x509.Certificate
}

// Refusal is an answer in which Alipay says that it has not done what was asked, or does not know whether it has.
type Refusal struct {
	Code       string `json:"code"`
	Message    string `json:"msg"`
	SubCode    string `json:"sub_code"`
	SubMessage string `json:"sub_msg"`
}

// advice says what to do about the refusals that come of a wrong set-up.
var advice = map[string]string{
	"isv.invalid-app-id":               "check --alipay-app-id, and that --alipay-url is the sandbox only for a sandbox app",
	"isv.invalid-signature":            "--alipay-private-key does not match the public key that the app has at Alipay",
	"isv.missing-signature-config":     "set the app's 接口加签方式 at Alipay",
	"isv.missing-app-cert-sn":          "the app is in certificate mode: give --alipay-app-cert and --alipay-root-cert",
	"isv.insufficient-isv-permissions": "the app must be online, and have the product 手机网站支付 or 电脑网站支付",
	"isv.invalid-timestamp":            "check this machine's clock",
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("Alipay says %s (%s)", cmp.Or(r.SubCode, r.Code), cmp.Or(r.SubMessage, r.Message))
	if next, has := advice[r.SubCode]; has {
		text += ": " + next
	}
	return text
}

// IsFinal reports whether Alipay has judged the request itself and has done nothing. After any other refusal the same
// request must be sent again, because it may have been acted on.
func (r *Refusal) IsFinal() bool {
	return r.Code == codeBusiness && r.SubCode != "" &&
		!strings.HasSuffix(r.SubCode, "SYSTEM_ERROR") && !strings.HasSuffix(r.SubCode, "RATE_LIMIT") &&
		r.SubCode != "ACQ.REFUND_CHARGE_ERROR"
}

// hasSubCode reports whether err is a refusal for one of these reasons.
func hasSubCode(err error, subCodes ...string) bool {
	refusal, is := errors.AsType[*Refusal](err)
	return is && slices.Contains(subCodes, refusal.SubCode)
}

// signedParameters gives all parameters of a request. extra has those beside the business fields.
func (c *Client) signedParameters(method string, business, extra map[string]string) (url.Values, error) {
	content, err := json.Marshal(business)
	if err != nil {
		return nil, err
	}
	all := map[string]string{
		"app_id": c.appID, "method": method, "format": "JSON", "charset": "utf-8", "sign_type": "RSA2", "version": "1.0",
		"timestamp": beijingTime(time.Now()), "biz_content": string(content),
		"app_cert_sn": c.appSerial, "alipay_root_cert_sn": c.rootSerial,
	}
	maps.Copy(all, extra)
	parameters := url.Values{}
	for name, value := range all {
		if value != "" {
			parameters.Set(name, value)
		}
	}
	signature, err := paykit.Sign(c.privateKey, textToSign(parameters))
	parameters.Set("sign", signature)
	return parameters, err
}

// textToSign joins the parameters in the order of their names, without escaping them.
func textToSign(parameters url.Values) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		pairs = append(pairs, name+"="+parameters.Get(name))
	}
	return strings.Join(pairs, "&")
}

func beijingTime(t time.Time) string { return t.In(paykit.Beijing).Format(time.DateTime) }

// timeIn reads a time in Beijing. It gives the zero time for any other text.
func timeIn(text string) time.Time {
	t, _ := time.ParseInLocation(time.DateTime, text, paykit.Beijing)
	return t
}

// call makes one request, and reads its verified answer into result.
func (c *Client) call(ctx context.Context, method string, business map[string]string, result any) error {
	ctx, cancel := context.WithTimeout(ctx, paykit.CallTimeout)
	defer cancel()
	parameters, err := c.signedParameters(method, business, nil)
	if err != nil {
		return err
	}
	// The gateway reads the charset from the URL alone, and would otherwise take the request for GBK.
	form := url.Values{"biz_content": parameters["biz_content"]}
	parameters.Del("biz_content")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.gateway+"?"+parameters.Encode(),
		strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=utf-8")
	answer, err := paykit.Send(request, paykit.MaxAnswerBytes)
	if err == nil {
		err = c.readAnswer(method, answer, result)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (c *Client) readAnswer(method string, answer paykit.Answer, result any) error {
	var parts map[string]json.RawMessage
	var envelope struct {
		Signature string `json:"sign"`
		Serial    string `json:"alipay_cert_sn"`
	}
	if answer.Status != http.StatusOK ||
		json.Unmarshal(answer.Body, &parts) != nil || json.Unmarshal(answer.Body, &envelope) != nil {
		return fmt.Errorf("status %d, and no answer of Alipay's", answer.Status)
	}
	// The signature covers this part exactly as it was sent.
	content, has := parts[strings.ReplaceAll(method, ".", "_")+"_response"]
	if !has {
		content = parts["error_response"]
	}
	var outcome Refusal
	if json.Unmarshal(content, &outcome) != nil || outcome.Code == "" {
		return errors.New("the answer has no result")
	}
	isSigned := paykit.IsSigned(c.alipayKey, string(content), envelope.Signature)
	switch {
	case isSigned && outcome.Code == codeSuccess:
		return json.Unmarshal(content, result)
	case isSigned:
		return &outcome
	case outcome.Code != codeSuccess && outcome.Code != codeBusiness:
		// Alipay cannot sign for an app that it does not recognise. Only the words are kept, so nothing acts on them.
		return errors.New(outcome.Error())
	case envelope.Serial != "" && envelope.Serial != c.alipaySerial:
		return fmt.Errorf("%w: Alipay signs with another certificate, so download alipayCertPublicKey_RSA2.crt again",
			ErrSignature)
	}
	return ErrSignature
}

// Check tries the credentials by asking about a trade that does not exist. Alipay's signed refusal proves both keys.
func (c *Client) Check(ctx context.Context) error {
	for _, flag := range slices.Sorted(maps.Keys(c.certificates)) {
		if err := paykit.CheckExpiry(flag, c.certificates[flag]); err != nil {
			return err
		}
	}
	if _, err := c.Query(ctx, "CHECK"+rand.Text()); !errors.Is(err, ErrNoTrade) {
		return err
	}
	return nil
}
