package alipay

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	"snapup/internal/platform/paykit"
)

// The headings that are read from the bill's table of trades.
const (
	idColumn           = "支付宝交易号"
	numberColumn       = "商户订单号"
	kindColumn         = "业务类型"
	timeColumn         = "完成时间"
	amountColumn       = "订单金额(元)"
	refundNumberColumn = "退款批次号/请求号"
	noteColumn         = "备注"
)

// billDeadline is how long after a day's start its bill is surely made. Alipay says by 09:00 on the next day.
const billDeadline = 36 * time.Hour

// Bill lists the charges and refunds of the day in Beijing on which a time falls, for the payments whose numbers
// isWanted accepts. It fails with paykit.ErrBillNotReady if Alipay has not made the bill yet.
//
// The file is not signed. The request asks for an HTTPS address, but Alipay may give one of plain HTTP.
func (c *Client) Bill(ctx context.Context, day time.Time, isWanted func(string) bool) ([]paykit.BillEntry, error) {
	day = paykit.StartOfDay(day)
	var answer struct {
		URL string `json:"bill_download_url"`
	}
	err := c.call(ctx, "alipay.data.dataservice.bill.downloadurl.query",
		map[string]string{"bill_type": "trade", "bill_date": day.Format(time.DateOnly), "secure": "true"}, &answer)
	// These codes mean either that nothing was traded, or that the bill is still being made.
	isMissing := hasSubCode(err, "isp.bill_not_exist", "BILL_NOT_EXIST")
	switch {
	case isMissing && time.Since(day) < billDeadline:
		return nil, paykit.ErrBillNotReady
	case isMissing, hasSubCode(err, "NO_BILL_DATA", "BILL_DATE_BEFORE_REGISTRATION"):
		return nil, nil
	case err != nil:
		return nil, err
	}
	archive, err := download(ctx, answer.URL)
	if err != nil {
		return nil, fmt.Errorf("downloading Alipay's bill: %w", err)
	}
	entries, err := readArchive(archive, isWanted)
	if err != nil {
		return nil, fmt.Errorf("reading Alipay's bill: %w", err)
	}
	return entries, nil
}

func download(ctx context.Context, address string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, paykit.BillTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	answer, err := paykit.Send(request, paykit.MaxBillDownloadBytes)
	if err == nil && answer.Status != http.StatusOK {
		err = fmt.Errorf("status %d", answer.Status)
	}
	return answer.Body, err
}

// readArchive reads every table of trades in a bill. They are known by their headings, because the files' names are in
// no fixed encoding. The other files are summaries.
func readArchive(archive []byte, isWanted func(string) bool) (entries []paykit.BillEntry, err error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	hasTable, bytesLeft := false, uint64(paykit.MaxBillBytes)
	for _, file := range files.File {
		// The reader fails on a file that is longer than it says.
		if file.UncompressedSize64 > bytesLeft {
			return nil, fmt.Errorf("it is longer than %d bytes", paykit.MaxBillBytes)
		}
		bytesLeft -= file.UncompressedSize64
		contents, err := file.Open()
		if err != nil {
			return nil, err
		}
		listed, isTable, err := readTable(contents, isWanted)
		if err := errors.Join(err, contents.Close()); err != nil {
			return nil, err
		}
		entries, hasTable = append(entries, listed...), hasTable || isTable
	}
	if !hasTable {
		return nil, errors.New("it has no table of trades")
	}
	return entries, nil
}

// readTable splits rows at every comma, because Alipay quotes nothing. A title of ours has none.
func readTable(gbk io.Reader, isWanted func(string) bool) (entries []paykit.BillEntry, isTable bool, err error) {
	var columns paykit.Columns
	lines := bufio.NewScanner(simplifiedchinese.GB18030.NewDecoder().Reader(gbk))
	for lines.Scan() {
		row := strings.Split(lines.Text(), ",")
		switch {
		case strings.TrimSpace(row[0]) == idColumn:
			columns = paykit.NewColumns(row)
			if err := columns.Require(numberColumn, kindColumn, timeColumn, amountColumn); err != nil {
				return nil, true, err
			}
		case columns != nil && !strings.HasPrefix(row[0], "#") && isWanted(columns.Cell(row, numberColumn)):
			entry, err := entryOf(columns, row)
			if err != nil {
				return nil, true, err
			}
			entries = append(entries, entry)
		}
	}
	return entries, columns != nil, lines.Err()
}

func entryOf(columns paykit.Columns, row []string) (paykit.BillEntry, error) {
	entry := paykit.BillEntry{Number: columns.Cell(row, numberColumn), Charge: columns.Cell(row, idColumn)}
	switch kind := columns.Cell(row, kindColumn); kind {
	case "交易":
		entry.Note = columns.Cell(row, noteColumn)
	case "退款":
		entry.IsRefund, entry.IsSettled = true, true
		entry.RefundNumber = columns.Cell(row, refundNumberColumn, "退款批次号")
	default:
		return entry, fmt.Errorf("the row for %s is of the unknown kind %q", entry.Number, kind)
	}
	err := entry.Read(columns.Cell(row, amountColumn), columns.Cell(row, timeColumn))
	return entry, err
}
