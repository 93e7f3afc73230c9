package standin

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
)

const alipayHeadings = "支付宝交易号,商户订单号,业务类型,商品名称,创建时间,完成时间,门店编号,门店名称,操作员,终端号,对方账户," +
	"订单金额（元）,商家实收（元）,支付宝红包（元）,集分宝（元）,支付宝优惠（元）,商家优惠（元）,券核销金额（元）,券名称," +
	"商家红包消费金额（元）,卡消费金额（元）,退款批次号/请求号,服务费（元）,分润（元）,备注"

func (p *alipay) findBill(business map[string]string) object {
	date := business["bill_date"]
	if complaint := p.broken(
		rule{business["bill_type"] == "trade", "the bill_type trade"},
		rule{isPastDate(date), "a bill_date before today"},
	); complaint != "" {
		return alipayRefusal("INVAILID_ARGUMENTS", complaint)
	}
	if len(p.billOf(date, Succeeded)) == 0 {
		return alipayRefusal("NO_BILL_DATA", "商户在该日期没有账单数据")
	}
	return alipaySuccess(object{"bill_download_url": p.URL + "/downloadBillFile.resource?bizDates=" + date})
}

// downloadBill gives a zip of a summary and a table, whose names and contents are in GBK.
func (p *alipay) downloadBill(r *http.Request) answer {
	rows := p.billOf(r.URL.Query().Get("bizDates"), Succeeded)
	table := []string{"#支付宝业务明细查询", "#账号：[" + alipayPID + "0156]", "#--------业务明细列表--------", alipayHeadings}
	for _, row := range rows {
		c := row.checkout
		kind, amount, refundNumber, note := "交易", yuan(c.amount), "", c.fields["body"]
		if row.refund != nil {
			kind, amount, refundNumber, note = "退款", "-"+yuan(row.refund.amount), row.refund.number, ""
		}
		table = append(table, fmt.Sprintf(
			"%s\t,%s\t,%s\t,%s,%s,%s,\t,\t,\t,\t,**明(138****0000)\t,"+
				"%s,%[7]s,0.00,0.00,0.00,0.00,0.00,,0.00\t,0.00,%s\t,0.00,0.00,%s",
			c.charge, c.paymentID, kind, c.title, beijingTime(c.created), beijingTime(row.at), amount, refundNumber, note))
	}
	table = append(table, "#--------业务明细列表结束--------", fmt.Sprintf("#合计：%d笔", len(rows)))
	summary := []string{"#支付宝业务汇总查询", "门店编号,门店名称,交易订单总笔数", fmt.Sprintf("合计,,%d", len(rows))}

	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	toGBK := func(text string) string { return must(simplifiedchinese.GB18030.NewEncoder().String(text)) }
	for name, lines := range map[string][]string{"业务明细(汇总).csv": summary, "业务明细.csv": table} {
		file := must(files.CreateHeader(&zip.FileHeader{Name: toGBK(name), NonUTF8: true, Method: zip.Deflate}))
		must(io.WriteString(file, toGBK(strings.Join(lines, "\r\n")+"\r\n")))
	}
	_ = files.Close() // It writes to memory.
	return answer{http.StatusOK, nil, archive.Bytes()}
}
