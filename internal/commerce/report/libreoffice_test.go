package report_test

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"snapup/internal/platform/ident"
	"snapup/internal/testing/apptest"
)

// sheetCell is a cell as LibreOffice has understood it.
type sheetCell struct {
	Type    string   `xml:"value-type,attr"`
	Value   float64  `xml:"value,attr"`
	Formula string   `xml:"formula,attr"`
	Repeats int      `xml:"number-columns-repeated,attr"`
	Lines   []string `xml:"p"`
}

// openInLibreOffice has LibreOffice Calc load CSV files, and returns the cells of each. It loads them as its dialog does
// by default: it splits at commas, semicolons and tabs, takes quoted cells for numbers too, and runs formulas.
func openInLibreOffice(t *testing.T, files ...string) (sheets [][][]sheetCell) {
	t.Helper()
	program, err := exec.LookPath("soffice")
	if err != nil {
		program, err = exec.LookPath("/Applications/LibreOffice.app/Contents/MacOS/soffice")
	}
	if err != nil {
		t.Fatal("LibreOffice is missing: run scripts/setup.sh test")
	}
	dir := t.TempDir()
	args := []string{
		"-env:UserInstallation=file://" + filepath.Join(dir, "profile"), "--headless",
		"--infilter=Text - txt - csv (StarCalc):44/59/9,34,76,1,,1033,false,true", "--convert-to", "fods", "--outdir", dir,
	}
	for i, content := range files {
		path := filepath.Join(dir, fmt.Sprint(i, ".csv"))
		apptest.Must(t, os.WriteFile(path, []byte(content), 0o600))
		args = append(args, path)
	}
	if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("LibreOffice failed: %v\n%s", err, output)
	}
	for i := range files {
		content, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i, ".fods")))
		apptest.Must(t, err)
		var document struct {
			Rows []struct {
				Cells []sheetCell `xml:"table-cell"`
			} `xml:"body>spreadsheet>table>table-row"`
		}
		apptest.Must(t, xml.Unmarshal(content, &document))
		sheet := make([][]sheetCell, len(document.Rows))
		for at, row := range document.Rows {
			for _, cell := range row.Cells {
				sheet[at] = append(sheet[at], slices.Repeat([]sheetCell{cell}, max(1, cell.Repeats))...)
			}
		}
		sheets = append(sheets, sheet)
	}
	return sheets
}

// column returns the cells under a heading.
func column(t *testing.T, sheet [][]sheetCell, heading string) (cells []sheetCell) {
	t.Helper()
	at := slices.IndexFunc(sheet[0], func(c sheetCell) bool { return slices.Equal(c.Lines, []string{heading}) })
	if at < 0 {
		t.Fatalf("there is no column %s in %+v", heading, sheet[0])
	}
	for _, row := range sheet[1:] {
		cells = append(cells, row[at])
	}
	return cells
}

// texts returns what cells of text show, without the tab that may end them.
func texts(t *testing.T, cells []sheetCell) (shown []string) {
	t.Helper()
	for _, cell := range cells {
		want(t, fmt.Sprint("the type of ", cell.Lines), cell.Type, "string")
		shown = append(shown, strings.TrimSuffix(strings.Join(cell.Lines, "\n"), "\t"))
	}
	return shown
}

// sumInFen adds up cells of yuan, which must be numbers.
func sumInFen(t *testing.T, cells []sheetCell) (fen int64) {
	t.Helper()
	for _, cell := range cells {
		want(t, fmt.Sprint("the type of ", cell.Lines), cell.Type, "float")
		fen += int64(math.Round(100 * cell.Value))
	}
	return fen
}

func TestLibreOfficeReadsAStatementAndAnExportAsTheyAreMeant(t *testing.T) {
	o := newOffice(t)
	typed := []string{"双人套餐，含“酒水”", "=1+1", `a;=2+2`, "a,\"b\"\n=3+3", "@SUM(1)", "0012345678901234567890", "3/8"}
	shown := []string{"双人套餐，含“酒水”", "'=1+1", `a;=2+2`, "a,\"b\"\n=3+3", "'@SUM(1)", "0012345678901234567890", "3/8"}
	var ids, charges []string
	for i, text := range typed {
		id := ident.Order(math.MaxInt64/7) + ident.Order(i)
		ids, charges = append(ids, id.String()), append(charges, fmt.Sprint("202603012200141234567890123", i))
		voucherID := o.Exec(`INSERT INTO tb_voucher (shop_id, title, pay_value, actual_value) VALUES (?, ?, 123405, 1)`, o.shop, text)
		userID := o.Exec(`INSERT INTO tb_user (phone, nick_name) VALUES (?, ?)`, fmt.Sprint("1370000000", i), text)
		o.Exec(`INSERT INTO tb_voucher_order (id, user_id, voucher_id, status) VALUES (?, ?, ?, 3)`, id, userID, voucherID)
		o.Exec(`INSERT INTO tb_redemption (order_id, shop_id, cashier_id, use_time) VALUES (?, ?, ?, '2026-03-01 04:00')`,
			id, o.shop, userID)
		o.Exec(`INSERT INTO tb_payment (id, order_id, provider, amount, state, session, url, charge)
			VALUES (?, ?, 'alipay', 123405, 'paid', '', '', ?)`, fmt.Sprint("P", i), id, charges[i])
	}
	o.Exec(`INSERT INTO tb_payment_return (payment_id, order_id, amount, unwanted, return_time)
		VALUES ('P0', ?, 7, FALSE, '2026-03-02 04:00')`, ids[0])
	download := func(route string) string { return o.api.Call(o.merchant, route, nil, "Accept-Language", "zh-CN").Body }
	sheets := openInLibreOffice(t,
		download("GET /admin/orders/export"), download(fmt.Sprint("GET /admin/statement/export?to=2026-03-31&shopId=", o.shop)))
	export, statement := sheets[0], sheets[1]

	want(t, "rows", []int{len(export), len(statement)}, []int{1 + len(typed), 1 + len(typed) + 2})
	for _, sheet := range sheets {
		for heading, wanted := range map[string][]string{"订单号": ids, "渠道交易号": charges, "券名称": shown} {
			want(t, heading, texts(t, column(t, sheet, heading)[:len(typed)]), wanted)
		}
		for _, cell := range slices.Concat(sheet...) {
			want(t, "a formula", cell.Formula, "")
		}
	}
	want(t, "nicknames", texts(t, column(t, export, "昵称")), shown)
	want(t, "cashiers", texts(t, column(t, statement, "经办人")[:len(typed)]), shown)
	want(t, "the last kinds", texts(t, column(t, statement, "类型")[len(typed):]), []string{"核销后退款", "合计"})
	want(t, "the prices", sumInFen(t, column(t, export, "金额（元）")), 7*123405)
	income := column(t, statement, "收入（元）")
	lines, total := income[:len(income)-1], income[len(income)-1:]
	want(t, "the income", []int64{sumInFen(t, lines), sumInFen(t, total)}, []int64{7*123405 - 7, 7*123405 - 7})
}
