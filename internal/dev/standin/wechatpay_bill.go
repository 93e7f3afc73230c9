package standin

import (
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"fmt"
	"net/http"
	"strings"
	"time"
)

const (
	wechatHeadings = "交易时间,公众账号ID,商户号,特约商户号,设备号,微信订单号,商户订单号,用户标识,交易类型,交易状态,付款银行," +
		"货币种类,应结订单金额,代金券金额,微信退款单号,商户退款单号,退款金额,充值券退款金额,退款类型,退款状态,商品名称," +
		"商户数据包,手续费,费率,订单金额,申请退款金额,费率备注"
	wechatTotals = "总交易单数,应结订单总金额,退款总金额,充值券退款总金额,手续费总金额,订单总金额,申请退款总金额"
)

// billText lists every refund as PROCESSING, because a bill is never brought up to date. It is nil for an empty day.
func (p *wechatPay) billText(date string) []byte {
	rows := p.billOf(date, Pending, Succeeded, Failed)
	if len(rows) == 0 {
		return nil
	}
	lines := []string{"\ufeff" + wechatHeadings}
	for _, row := range rows {
		c := row.checkout
		state, charged, refundCells := "SUCCESS", yuan(c.amount), []string{"0", "0", "0.00", "0.00", "", ""}
		if r := row.refund; r != nil {
			state, charged = "REFUND", "0.00"
			refundCells = []string{r.id, r.number, yuan(r.amount), "0.00", "ORIGINAL", "PROCESSING"}
		}
		cells := []string{
			beijingTime(row.at), wechatAppID, wechatMerchantID, "0", "", c.charge, c.paymentID, "oBuyer",
			strings.ToUpper(c.fields["way"]), state, "OTHERS", "CNY", charged, "0.00",
		}
		cells = append(cells, refundCells...)
		cells = append(cells, c.title, c.fields["attach"], "0.00000", "0.60%", charged, refundCells[2], "")
		lines = append(lines, "`"+strings.Join(cells, ",`"))
	}
	lines = append(lines, wechatTotals, fmt.Sprintf("`%d%s", len(rows), strings.Repeat(",`0.00", 6)))
	return []byte(strings.Join(lines, "\r\n") + "\r\n")
}

func (p *wechatPay) findBill(r *http.Request, _ []byte) answer {
	query := r.URL.Query()
	date := query.Get("bill_date")
	if complaint := p.broken(
		rule{query.Get("bill_type") == "ALL" && query.Get("tar_type") == "GZIP", "bill_type ALL and tar_type GZIP"},
		rule{isPastDate(date) && date >= beijingDate(time.Now().AddDate(0, 0, -92)), "a bill_date in the last 3 months"},
	); complaint != "" {
		return p.invalid(complaint)
	}
	text := p.billText(date)
	if text == nil {
		return p.refusal(http.StatusBadRequest, "NO_STATEMENT_EXIST", "请求的账单文件不存在")
	}
	return p.answer(http.StatusOK, object{
		"hash_type": "SHA1", "hash_value": fmt.Sprintf("%x", sha1.Sum(text)),
		"download_url": p.URL + "/v3/billdownload/file?tartype=gzip&token=" + date,
	})
}

func (p *wechatPay) downloadBill(r *http.Request, _ []byte) answer {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(p.billText(r.URL.Query().Get("token"))))
	_ = packer.Close() // It writes to memory.
	return answer{http.StatusOK, nil, packed.Bytes()}
}
