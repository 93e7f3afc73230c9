package report

import (
	"context"
	"fmt"
	"slices"

	"snapup/internal/account"
	"snapup/internal/platform/calendar"
)

var statementHeadings = []phrase{
	{"日期", "Date"}, {"类型", "Kind"}, {"收入（元）", "Income (yuan)"}, {"退回买家（元）", "Returned to buyer (yuan)"},
	{"订单号", "Order"}, {"券编号", "Voucher"}, {"券名称", "Title"},
	{"渠道", "Channel"}, {"渠道交易号", "Transaction"}, {"支付单号", "Payment"}, {"争议中", "Disputed"},
	{"经办人", "Cashier"}, {"退款发起方", "Refund begun by"}, {"退款原因", "Refund reason"},
	{"店铺", "Shop"}, {"时间", "Time"}, {"时区", "Time zone"},
}

var lineKindNames = map[LineKind]phrase{
	LineRedeemed:  {"核销", "Redeemed"},
	LineUndone:    {"撤销核销", "Redeeming undone"},
	LineTakenBack: {"核销后退款", "Taken back after use"},
	LineRefunded:  {"未使用退款", "Refunded unused"},
	LineUnwanted:  {"多付退回", "Unwanted money returned"},
}

// statementFile is the rows of a statement: each line, and then the totals.
type statementFile struct {
	*ledger
	reports  *Reports
	period   period
	language Language
}

// ExportStatement prepares a file of all of a statement's lines.
func (r *Reports) ExportStatement(ctx context.Context, by account.Staff, asked Period, language Language) (*Download, error) {
	p, err := r.periodOf(ctx, by, asked)
	if err != nil {
		return nil, err
	}
	return r.startDownload(func() (string, rowSource, error) {
		entries, err := r.readLedger(ctx, p)
		name := fmt.Sprintf("statement-shop-%d-%s-to-%s.csv", p.shopID, p.from, p.to)
		return name, statementFile{ledger: entries, reports: r, period: p, language: language}, err
	})
}

func (f statementFile) eachPage(ctx context.Context, write func([][]string) error) error {
	if err := write([][]string{headingRow(f.language, statementHeadings)}); err != nil {
		return err
	}
	var income, returned int64
	err := f.ledger.eachPage(func(page []entry) error {
		lines, err := f.reports.linesOf(ctx, page)
		if err == nil {
			err = f.reports.describe(ctx, lines)
		}
		if err != nil {
			return err
		}
		rows := make([][]string, len(lines))
		for i := range lines {
			rows[i] = f.row(&lines[i])
			income += lines[i].Income
			returned += lines[i].returned()
		}
		return write(rows)
	})
	if err != nil {
		return err
	}
	total := []string{
		f.period.from + " – " + f.period.to, phrase{"合计", "Total"}.in(f.language), yuanCell(income), yuanCell(returned),
	}
	return write([][]string{slices.Concat(total, make([]string, len(statementHeadings)-len(total)))})
}

// returned is the money that went back to the buyer with this line.
func (l *StatementLine) returned() int64 {
	if l.Kind == LineRedeemed || l.Kind == LineUndone {
		return 0
	}
	return l.Amount
}

func (f statementFile) row(l *StatementLine) []string {
	var disputed phrase
	if l.Disputed {
		disputed = phrase{"是", "Yes"}
	}
	refundBy, refundReason := refundCells(f.language, l.RefundCause)
	return []string{
		l.Date, lineKindNames[l.Kind].in(f.language), yuanCell(l.Income), yuanCell(l.returned()),
		digitsCell(l.OrderID.String()), l.VoucherID.String(), textCell(l.Title),
		channelCell(f.language, l.Channel), textCell(l.TransactionID), textCell(l.PaymentID), disputed.in(f.language),
		textCell(l.Cashier), refundBy, refundReason,
		textCell(f.period.shopName), timeCell(l.Time.Time), calendar.Zone().String(),
	}
}
