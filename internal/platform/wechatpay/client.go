// Package wechatpay is a client for WeChat Pay's API v3, for a merchant who is paid directly. Amounts are in fen.
package wechatpay

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"snapup/internal/platform/paykit"
)

// Client calls WeChat Pay for one merchant. It is safe for concurrent use.
type Client struct {
	merchantID, appID, api string
	privateKey             *rsa.PrivateKey
	// serial is that of the merchant's certificate, which is nil if only the serial was given.
	serial      string
	certificate *x509.Certificate
	// cipher has the APIv3 key.
	cipher cipher.AEAD
	// publicKey is WeChat Pay's, or nil if it signs with platform certificates.
	publicKey   *rsa.PublicKey
	publicKeyID string
	platform    platformCertificates
}

// Refusal is an answer in which WeChat Pay says that it has not done what was asked, or does not know whether it has.
type Refusal struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// advice says what to do about the refusals that come of a wrong set-up.
var advice = map[string]string{
	"SIGN_ERROR": "check --wechatpay-merchant-id, --wechatpay-private-key, --wechatpay-cert and this machine's clock",
	"NO_AUTH":    "apply for this kind of payment under 产品中心",

	"APPID_MCHID_NOT_MATCH": "bind --wechatpay-app-id to the merchant under 产品中心 > AppID账号管理",
	"MCH_NOT_EXISTS":        "check --wechatpay-merchant-id",
}

func (r *Refusal) Error() string {
	text := fmt.Sprintf("WeChat Pay says %s (%s)", r.Code, r.Message)
	if next, has := advice[r.Code]; has {
		text += ": " + next
	}
	return text
}

// IsFinal reports whether WeChat Pay has judged the request itself and has done nothing. After any other refusal the
// same request must be sent again, because it may have been acted on.
func (r *Refusal) IsFinal() bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound}, r.Status) &&
		!slices.Contains([]string{"SYSTEM_ERROR", "FREQUENCY_LIMITED", "BIZERR_NEED_RETRY", "ORDER_NOT_READY"}, r.Code)
}

// hasCode reports whether err is a refusal for one of these reasons.
func hasCode(err error, codes ...string) bool {
	refusal, is := errors.AsType[*Refusal](err)
	return is && slices.Contains(codes, refusal.Code)
}

// lines joins the parts of a message to be signed. Each ends with a newline, even an empty one.
func lines(parts ...string) string { return strings.Join(parts, "\n") + "\n" }

func timestamp() string { return strconv.FormatInt(time.Now().Unix(), 10) }

// send makes a signed request. It does not verify the answer.
func (c *Client) send(ctx context.Context, method, address string, body []byte, maxBytes int64) (paykit.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return paykit.Answer{}, errors.New("the address is not a URL")
	}
	now, nonce := timestamp(), rand.Text()
	signature, err := paykit.Sign(c.privateKey, lines(method, request.URL.RequestURI(), now, nonce, string(body)))
	if err != nil {
		return paykit.Answer{}, err
	}
	request.Header.Set("Authorization", fmt.Sprintf(
		`WECHATPAY2-SHA256-RSA2048 mchid="%s",serial_no="%s",timestamp="%s",nonce_str="%s",signature="%s"`,
		c.merchantID, c.serial, now, nonce, signature))
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "snapup")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.publicKey != nil {
		// A merchant who is moving from certificates to the public key asks for it like this.
		request.Header.Set(serialHeader, c.publicKeyID)
	}
	return paykit.Send(request, maxBytes)
}

// call makes one request, and reads its verified answer into result. content and result may be nil.
func (c *Client) call(ctx context.Context, method, path string, content, result any) (err error) {
	ctx, cancel := context.WithTimeout(ctx, paykit.CallTimeout)
	defer cancel()
	var body []byte
	if content != nil {
		if body, err = json.Marshal(content); err != nil {
			return err
		}
	}
	answer, err := c.send(ctx, method, c.api+path, body, paykit.MaxAnswerBytes)
	if err == nil {
		err = c.readAnswer(ctx, answer, result)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// readAnswer takes a refusal without a signature, because WeChat Pay does not sign them all.
func (c *Client) readAnswer(ctx context.Context, answer paykit.Answer, result any) error {
	refusal := refusalIn(answer)
	if refusal == nil || answer.Header.Get(signatureHeader) != "" {
		if err := c.verify(ctx, answer.Header, answer.Body, 0); err != nil {
			return err
		}
	}
	if refusal != nil || result == nil {
		return refusal
	}
	return json.Unmarshal(answer.Body, result)
}

// refusalIn returns nil for a success.
func refusalIn(answer paykit.Answer) error {
	if answer.Status == http.StatusOK || answer.Status == http.StatusNoContent {
		return nil
	}
	refusal := &Refusal{Status: answer.Status}
	if json.Unmarshal(answer.Body, refusal) != nil || refusal.Code == "" {
		return fmt.Errorf("status %d, and no answer of WeChat Pay's", answer.Status)
	}
	return refusal
}

// Check tries the credentials by asking about a payment that does not exist, and by downloading the platform
// certificates. Only those prove the APIv3 key, and a merchant who uses the public key may have none.
func (c *Client) Check(ctx context.Context) error {
	if c.certificate != nil {
		if err := paykit.CheckExpiry("--wechatpay-cert", c.certificate); err != nil {
			return err
		}
	}
	if _, err := c.Query(ctx, "CHECK"+rand.Text()); err != nil && !errors.Is(err, ErrNoPayment) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, paykit.CallTimeout)
	defer cancel()
	_, err := c.downloadCertificates(ctx)
	if refusal, is := errors.AsType[*Refusal](err); is && refusal.IsFinal() {
		if c.publicKey != nil {
			return nil
		}
		return fmt.Errorf("%w: give --wechatpay-public-key and --wechatpay-public-key-id", err)
	}
	return err
}
