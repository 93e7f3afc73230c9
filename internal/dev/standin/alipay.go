package standin

import (
	"cmp"
	"crypto/md5"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	alipayAppID = "2021000000000001"
	alipayPID   = "2088000000000001"
)

type alipay struct {
	*Server
	hasCertificates bool
	// signer is Alipay's own certificate. In public-key mode only its key is used.
	signer, app, root certificate
	methods           map[string]alipayMethod
}

// alipayMethod is one of the gateway's APIs. act is given the fields of biz_content.
type alipayMethod struct {
	call Call
	act  func(business map[string]string) object
}

func newAlipay(s *Server) protocol {
	p := &alipay{Server: s, signer: certificate{key: providerKey()}}
	p.methods = map[string]alipayMethod{
		"alipay.trade.query":                {QueryCall, p.withTrade(p.query)},
		"alipay.trade.close":                {CloseCall, p.withTrade(p.close)},
		"alipay.trade.refund":               {RefundCall, p.withTrade(p.refund)},
		"alipay.trade.fastpay.refund.query": {RefundQueryCall, p.withTrade(p.queryRefund)},

		"alipay.data.dataservice.bill.downloadurl.query": {ListCall, p.findBill},
	}
	return p
}

func (*alipay) traits() Traits { return Traits{MinimumFen: 1, ListsByDay: true} }

func (p *alipay) useCertificates() {
	p.hasCertificates = true
	p.signer, p.app, p.root = issue(providerKey(), "支付宝"), issue(merchantKey(), alipayPID), issue(spareKey(), "")
}

func (p *alipay) rotateCertificate() { p.signer = issue(spareKey(), "支付宝") }

// flags gives keys as bare base64, like Alipay's key tool and console.
func (p *alipay) flags() map[string]string {
	flags := map[string]string{
		"alipay-app-id": alipayAppID, "alipay-url": p.URL + "/gateway.do",
		"alipay-private-key": base64.StdEncoding.EncodeToString(must(x509.MarshalPKCS8PrivateKey(merchantKey()))),
		"alipay-public-key":  base64.StdEncoding.EncodeToString(must(x509.MarshalPKIXPublicKey(p.signer.key.Public()))),
	}
	if p.hasCertificates {
		flags["alipay-public-key"] = p.signer.pem + p.root.pem
		flags["alipay-app-cert"], flags["alipay-root-cert"] = p.app.pem, p.root.pem
	}
	return flags
}

func alipaySerial(c certificate) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(authorityText+c.serial.String())))
}

func (p *alipay) route(mux *http.ServeMux) {
	mux.HandleFunc("POST /gateway.do", func(w http.ResponseWriter, r *http.Request) {
		p.serve(w, r, cmp.Or(p.methods[r.URL.Query().Get("method")].call, QueryCall), p.gateway)
	})
	mux.HandleFunc("GET /downloadBillFile.resource", func(w http.ResponseWriter, r *http.Request) {
		p.serve(w, r, ListCall, p.downloadBill)
	})
}

func (p *alipay) gateway(r *http.Request) answer {
	name := r.URL.Query().Get("method")
	method, isKnown := p.methods[name]
	if complaint := p.broken(
		rule{r.ParseForm() == nil, "a form"},
		rule{isKnown, "a known method"},
		rule{r.URL.Query().Has("charset"), "the charset in the URL"},
	); complaint != "" {
		return p.answer("error", alipayInvalid("isv.invalid-parameter", complaint))
	}
	business, refusal := p.readRequest(r.Form)
	if refusal != nil {
		return p.answer(name, refusal)
	}
	if sentAt, _ := parseBeijing(r.Form.Get("timestamp")); time.Since(sentAt).Abs() > 15*time.Minute {
		return p.answer(name, alipayInvalid("isv.invalid-timestamp", p.broken(rule{false, "the time in Beijing"})))
	}
	return p.answer(name, method.act(business))
}

func parseBeijing(text string) (time.Time, error) {
	return time.ParseInLocation(time.DateTime, text, beijing)
}

// alipayText gives what a signature covers: the parameters that have a value, sorted and not escaped.
func alipayText(form url.Values, except ...string) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(form)) {
		if value := form.Get(name); value != "" && !slices.Contains(except, name) {
			text.WriteString("&" + name + "=" + value)
		}
	}
	return strings.TrimPrefix(text.String(), "&")
}

// readRequest checks the parameters that every call and link has. It gives the business fields, or else a refusal.
func (p *alipay) readRequest(form url.Values) (business map[string]string, refusal object) {
	switch {
	case form.Get("app_id") != alipayAppID:
		return nil, alipayInvalid("isv.invalid-app-id", "无效的AppID参数")
	case p.hasCertificates && !form.Has("app_cert_sn"):
		return nil, alipayInvalid("isv.missing-app-cert-sn", "缺少应用公钥证书序列号")
	case p.hasCertificates && form.Get("app_cert_sn") != alipaySerial(p.app):
		return nil, alipayInvalid("isv.app-cert-not-exist", "应用公钥证书不存在")
	case p.hasCertificates && form.Get("alipay_root_cert_sn") != alipaySerial(p.root):
		return nil, alipayInvalid("isv.invalid-alipay-root-cert-sn", "支付宝根证书序列号无效")
	case !isSignedByMerchant(alipayText(form, "sign"), form.Get("sign")):
		return nil, alipayInvalid("isv.invalid-signature", "验签出错")
	}
	_, badTime := parseBeijing(form.Get("timestamp"))
	if complaint := p.broken(
		rule{strings.EqualFold(form.Get("charset"), "utf-8"), "the charset utf-8"},
		rule{form.Get("sign_type") == "RSA2" && form.Get("version") == "1.0", "sign_type RSA2 and version 1.0"},
		rule{badTime == nil, "a timestamp as yyyy-MM-dd HH:mm:ss"},
		rule{json.Unmarshal([]byte(form.Get("biz_content")), &business) == nil, "biz_content as an object of texts"},
	); complaint != "" {
		return nil, alipayInvalid("isv.invalid-parameter", complaint)
	}
	return business, nil
}

func alipayInvalid(subCode, message string) object {
	return object{"code": "40002", "msg": "Invalid Arguments", "sub_code": subCode, "sub_msg": message}
}

func alipayRefusal(subCode, message string) object {
	return object{"code": "40004", "msg": "Business Failed", "sub_code": subCode, "sub_msg": message}
}

func alipaySuccess(fields object) object {
	fields["code"], fields["msg"] = "10000", "Success"
	return fields
}

// answer signs a result. Like Alipay, it escapes slashes, so a client that encodes the result again cannot verify it.
func (p *alipay) answer(method string, result object) answer {
	content := strings.ReplaceAll(string(encode(result)), "/", `\/`)
	body := fmt.Sprintf(`{"%s_response":%s`, strings.ReplaceAll(method, ".", "_"), content)
	if result["sub_code"] != "isv.invalid-app-id" {
		if p.hasCertificates {
			body += fmt.Sprintf(`,"alipay_cert_sn":%q`, alipaySerial(p.signer))
		}
		body += fmt.Sprintf(`,"sign":%q`, signRSA(p.signer.key, content))
	}
	return answer{http.StatusOK, http.Header{"Content-Type": {"text/html;charset=utf-8"}}, []byte(body + "}")}
}

func (p *alipay) failure(r *http.Request, call Call, fault Fault) answer {
	method := r.URL.Query().Get("method")
	switch {
	case fault == FailBefore || method == "":
		return answer{http.StatusInternalServerError, nil, []byte("<html>Internal Server Error</html>")}
	case fault == FailAfter:
		return p.answer(method, alipayRefusal("ACQ.SYSTEM_ERROR", "系统错误"))
	case fault == LackFunds:
		return p.answer(method, alipayRefusal("ACQ.SELLER_BALANCE_NOT_ENOUGH", "卖家余额不足"))
	case call == RefundCall:
		return p.answer(method, alipayRefundDenied())
	}
	return p.answer(method, alipayRefusal("ACQ.ACCESS_FORBIDDEN", "无权限使用接口"))
}
