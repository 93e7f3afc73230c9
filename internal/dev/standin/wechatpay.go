package standin

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	wechatMerchantID  = "1900000001"
	wechatAppID       = "wx0000000000000001"
	wechatPublicKeyID = "PUB_KEY_ID_0119000000012027010100000000000001"
)

var wechatAuthorizationField = regexp.MustCompile(`(\w+)="([^"]*)"`)

type wechatPay struct {
	*Server
	apiKey   string
	merchant certificate
	// platform lists the platform certificates, of which the last signs. With none, the public key does.
	platform []certificate
}

// wechatHandler is one of the APIs. It is given the request's body.
type wechatHandler func(r *http.Request, body []byte) answer

func newWeChatPay(s *Server) protocol {
	return &wechatPay{
		Server: s, apiKey: (rand.Text() + rand.Text())[:32], merchant: issue(merchantKey(), wechatMerchantID),
	}
}

func (*wechatPay) traits() Traits {
	return Traits{MinimumFen: 1, ClosesUnvisited: true, ListsByDay: true}
}

func (p *wechatPay) useCertificates() {
	p.platform = []certificate{issue(providerKey(), "Tenpay.com sign")}
}

func (p *wechatPay) rotateCertificate() {
	p.platform = append(p.platform, issue(spareKey(), "Tenpay.com sign"))
}

func (p *wechatPay) flags() map[string]string {
	flags := map[string]string{
		"wechatpay-merchant-id": wechatMerchantID, "wechatpay-app-id": wechatAppID, "wechatpay-url": p.URL,
		"wechatpay-private-key": toPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(merchantKey()))),
		"wechatpay-cert":        p.merchant.pem, "wechatpay-api-key": p.apiKey,
	}
	if len(p.platform) == 0 {
		flags["wechatpay-public-key"] = toPEM("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(providerKey().Public())))
		flags["wechatpay-public-key-id"] = wechatPublicKeyID
	}
	return flags
}

func (p *wechatPay) route(mux *http.ServeMux) {
	handle := func(pattern string, call Call, act wechatHandler) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			p.serve(w, r, call, func(r *http.Request) answer { return p.authenticate(r, act) })
		})
	}
	handle("POST /v3/pay/transactions/{way}", OpenCall, p.create)
	handle("GET /v3/pay/transactions/out-trade-no/{number}", QueryCall, p.query)
	handle("POST /v3/pay/transactions/out-trade-no/{number}/close", CloseCall, p.close)
	handle("POST /v3/refund/domestic/refunds", RefundCall, p.refund)
	handle("GET /v3/refund/domestic/refunds/{number}", RefundQueryCall, p.queryRefund)
	handle("GET /v3/bill/tradebill", ListCall, p.findBill)
	handle("GET /v3/billdownload/file", ListCall, p.downloadBill)
	handle("GET /v3/certificates", ListCall, p.listCertificates)
}

func wechatSerial(c certificate) string { return fmt.Sprintf("%040X", c.serial) }

func (p *wechatPay) authenticate(r *http.Request, act wechatHandler) answer {
	body := must(io.ReadAll(r.Body))
	scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	fields := map[string]string{}
	for _, match := range wechatAuthorizationField.FindAllStringSubmatch(rest, -1) {
		fields[match[1]] = match[2]
	}
	seconds, _ := strconv.ParseInt(fields["timestamp"], 10, 64)
	message := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n", r.Method, r.RequestURI, fields["timestamp"], fields["nonce_str"], body)
	if scheme != "WECHATPAY2-SHA256-RSA2048" || fields["mchid"] != wechatMerchantID ||
		fields["serial_no"] != wechatSerial(p.merchant) || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute ||
		!isSignedByMerchant(message, fields["signature"]) {
		return answer{http.StatusUnauthorized, jsonHeader(), encode(object{"code": "SIGN_ERROR", "message": "签名错误"})}
	}
	if complaint := p.broken(
		rule{fields["nonce_str"] != "" && len(fields["nonce_str"]) <= 32, "a nonce_str of up to 32 characters"},
		rule{strings.Contains(r.Header.Get("Accept"), "application/json") && r.UserAgent() != "", "Accept and User-Agent"},
		rule{r.Method == http.MethodGet || strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"), "JSON"},
	); complaint != "" {
		return p.invalid(complaint)
	}
	return act(r, body)
}

// wechatSigner is a key, and the name under which WeChat Pay's messages refer to it.
type wechatSigner struct {
	certificate
	name string
}

func (p *wechatPay) signer() wechatSigner {
	if len(p.platform) == 0 {
		return wechatSigner{certificate{key: providerKey()}, wechatPublicKeyID}
	}
	newest := p.platform[len(p.platform)-1]
	return wechatSigner{newest, wechatSerial(newest)}
}

func (s wechatSigner) headerFor(body []byte, at time.Time) http.Header {
	header, nonce := jsonHeader(), rand.Text()
	header.Set("Wechatpay-Serial", s.name)
	header.Set("Wechatpay-Nonce", nonce)
	header.Set("Wechatpay-Timestamp", strconv.FormatInt(at.Unix(), 10))
	header.Set("Wechatpay-Signature-Type", "WECHATPAY2-SHA256-RSA2048")
	header.Set("Wechatpay-Signature", signRSA(s.key, fmt.Sprintf("%d\n%s\n%s\n", at.Unix(), nonce, body)))
	return header
}

// answer signs a result, which is nil for an answer without a body.
func (p *wechatPay) answer(status int, result object) answer {
	var body []byte
	if result != nil {
		body = encode(result)
	}
	return answer{status, p.signer().headerFor(body, time.Now()), body}
}

func (p *wechatPay) refusal(status int, code, message string) answer {
	return p.answer(status, object{"code": code, "message": message})
}

func (p *wechatPay) invalid(complaint string) answer {
	return p.refusal(http.StatusBadRequest, "PARAM_ERROR", complaint)
}

func (p *wechatPay) failure(_ *http.Request, call Call, fault Fault) answer {
	switch {
	case fault == LackFunds:
		return p.refusal(http.StatusForbidden, "NOT_ENOUGH", "基本账户余额不足，请充值后重新发起")
	case fault == Refuse && call == RefundCall:
		return p.refusal(http.StatusForbidden, "USER_ACCOUNT_ABNORMAL", "用户账号已注销")
	case fault == Refuse:
		return p.refusal(http.StatusForbidden, "NO_AUTH", "商户号该产品权限未开通")
	}
	return answer{http.StatusInternalServerError, jsonHeader(), encode(object{"code": "SYSTEM_ERROR", "message": "系统错误"})}
}

// seal encrypts a text with an APIv3 key.
func seal(apiKey, kind string, plain []byte) object {
	gcm := must(cipher.NewGCM(must(aes.NewCipher([]byte(apiKey)))))
	nonce := rand.Text()[:gcm.NonceSize()]
	return object{
		"algorithm": "AEAD_AES_256_GCM", "nonce": nonce, "associated_data": kind,
		"ciphertext": base64.StdEncoding.EncodeToString(gcm.Seal(nil, []byte(nonce), plain, []byte(kind))),
	}
}

func (p *wechatPay) listCertificates(*http.Request, []byte) answer {
	if len(p.platform) == 0 {
		return p.refusal(http.StatusNotFound, "RESOURCE_NOT_EXISTS", "无可用的平台证书，请在商户平台-API安全申请使用微信支付公钥")
	}
	var data []object
	for _, c := range p.platform {
		data = append(data,
			object{"serial_no": wechatSerial(c), "encrypt_certificate": seal(p.apiKey, "certificate", []byte(c.pem))})
	}
	return p.answer(http.StatusOK, object{"data": data})
}
