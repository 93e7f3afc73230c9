package wechatpay

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"snapup/internal/platform/paykit"
)

// The headings that are read from the bill.
const (
	timeColumn         = "交易时间"
	idColumn           = "微信订单号"
	numberColumn       = "商户订单号"
	stateColumn        = "交易状态"
	refundNumberColumn = "商户退款单号"
	refundStatusColumn = "退款状态"
	noteColumn         = "商户数据包"
)

// The headings of the amounts, before coupons. The last of each is that of the older format, which a few merchants have.
var (
	chargeColumns = []string{"订单金额", "总金额"}
	refundColumns = []string{"申请退款金额", "退款金额"}
)

// BillHistory is how far back bills can be had. WeChat Pay says three months.
const BillHistory = 89 * 24 * time.Hour

// Bill lists the charges and refunds of the day in Beijing on which a time falls, for the payments whose numbers
// isWanted accepts. It fails with paykit.ErrBillNotReady if WeChat Pay has not made the bill yet.
//
// A refund is listed on the day that it was accepted, however it has ended since. QueryRefund tells that.
func (c *Client) Bill(ctx context.Context, day time.Time, isWanted func(string) bool) ([]paykit.BillEntry, error) {
	var file struct {
		URL  string `json:"download_url"`
		SHA1 string `json:"hash_value"`
	}
	date := day.In(paykit.Beijing).Format(time.DateOnly)
	err := c.call(ctx, http.MethodGet, "/v3/bill/tradebill?bill_type=ALL&tar_type=GZIP&bill_date="+date, nil, &file)
	switch {
	case hasCode(err, "NO_STATEMENT_EXIST"):
		return nil, nil
	case hasCode(err, "STATEMENT_CREATING"):
		return nil, paykit.ErrBillNotReady
	case err != nil:
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, paykit.BillTimeout)
	defer cancel()
	answer, err := c.send(ctx, http.MethodGet, strings.TrimSpace(file.URL), nil, paykit.MaxBillDownloadBytes)
	if err == nil {
		err = refusalIn(answer)
	}
	if err != nil {
		return nil, fmt.Errorf("downloading WeChat Pay's bill: %w", err)
	}
	entries, err := readBill(answer.Body, file.SHA1, isWanted)
	if err != nil {
		return nil, fmt.Errorf("reading WeChat Pay's bill: %w", err)
	}
	return entries, nil
}

// readBill unpacks a bill. The file is not signed, but the hash of its text came in a signed answer.
func readBill(packed []byte, wantedHash string, isWanted func(string) bool) ([]paykit.BillEntry, error) {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	hash := sha1.New()
	entries, err := readTable(io.TeeReader(paykit.Limit(text, paykit.MaxBillBytes), hash), isWanted)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(hex.EncodeToString(hash.Sum(nil)), wantedHash) {
		return nil, errors.New("it does not match its hash")
	}
	return entries, nil
}

// readTable reads a line of headings and then rows, in which each cell starts with a backtick. A second line of
// headings begins the totals.
func readTable(text io.Reader, isWanted func(string) bool) (entries []paykit.BillEntry, err error) {
	lines := bufio.NewScanner(text)
	lines.Scan()
	columns := paykit.NewColumns(strings.Split(paykit.Trim(lines.Text()), ","))
	if err := errors.Join(lines.Err(), columns.Require(timeColumn, idColumn, numberColumn, stateColumn)); err != nil {
		return nil, err
	}
	isInTotals := false
	for lines.Scan() {
		cells, isRow := strings.CutPrefix(lines.Text(), "`")
		isInTotals = isInTotals || (!isRow && cells != "")
		row := strings.Split(cells, ",`")
		if !isRow || isInTotals || !isWanted(columns.Cell(row, numberColumn)) {
			continue
		}
		entry, err := entryOf(columns, row)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, lines.Err()
}

func entryOf(columns paykit.Columns, row []string) (paykit.BillEntry, error) {
	entry := paykit.BillEntry{
		Number: columns.Cell(row, numberColumn), Charge: columns.Cell(row, idColumn), Note: columns.Cell(row, noteColumn),
	}
	amount := columns.Cell(row, chargeColumns...)
	switch state := State(columns.Cell(row, stateColumn)); state {
	case Paid:
	case Refunding, Revoked:
		entry.IsRefund, entry.RefundNumber = true, columns.Cell(row, refundNumberColumn)
		entry.IsSettled = state == Revoked || RefundStatus(columns.Cell(row, refundStatusColumn)) == RefundSucceeded
		amount = columns.Cell(row, refundColumns...)
	default:
		return entry, fmt.Errorf("the row for %s is in the unknown state %q", entry.Number, state)
	}
	err := entry.Read(amount, columns.Cell(row, timeColumn))
	return entry, err
}
