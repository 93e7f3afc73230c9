package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"snapup/internal/platform/calendar"
)

// This file writes values so that a spreadsheet program reads them as they are meant.

// appendRows adds rows of CSV to text. encoding/csv would leave a cell with a semicolon or a tab unquoted, and
// LibreOffice splits at those too unless it is told not to. The rest of such a cell could then be a formula.
func appendRows(text []byte, rows [][]string) []byte {
	for _, row := range rows {
		for i, cell := range row {
			if i > 0 {
				text = append(text, ',')
			}
			if strings.ContainsAny(cell, ",;\t\"\r\n") {
				cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
			text = append(text, cell...)
		}
		text = append(text, "\r\n"...)
	}
	return text
}

// numberLike matches text that a spreadsheet may turn into a number or a date, such as 007, 1e5 or 3/8.
var numberLike = regexp.MustCompile(`^[\s(¥￥$.]*\d[\d\s.,:/%)eE+-]*$`)

// textCell keeps a spreadsheet from running or converting what a user typed.
func textCell(text string) string {
	invisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, invisible))
	switch {
	case strings.ContainsRune("=+-@＝＋－＠", first):
		return "'" + text
	case !unicode.IsLetter(first) && numberLike.MatchString(text):
		return digitsCell(text)
	}
	return text
}

// digitsCell keeps a long id whole. A spreadsheet keeps only 15 digits of a number, and the tab makes it read text.
func digitsCell(digits string) string { return digits + "\t" }

func yuanCell(fen int64) string {
	if fen < 0 {
		return "-" + yuanCell(-fen)
	}
	return fmt.Sprintf("%d.%02d", fen/100, fen%100)
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(calendar.Zone()).Format(time.DateTime)
}

// Language is that of a file's headings and fixed words.
type Language bool

// The languages of a file.
const (
	Chinese Language = false
	English Language = true
)

// phrase is a fixed text of a file.
type phrase struct{ chinese, english string }

func (p phrase) in(language Language) string {
	if language == English {
		return p.english
	}
	return p.chinese
}

func headingRow(language Language, headings []phrase) (row []string) {
	for _, heading := range headings {
		row = append(row, heading.in(language))
	}
	return row
}

var channelNames = map[string]phrase{
	"alipay": {"支付宝", "Alipay"}, "wechatpay": {"微信支付", "WeChat Pay"}, "stripe": {"Stripe", "Stripe"},
	"demo": {"演示", "Demo"}, channelCounter: {"柜台", "Counter"}, channelFree: {"免费", "Free"},
}

func channelCell(language Language, channel string) string {
	return cmp.Or(channelNames[channel].in(language), textCell(channel))
}

var actorNames = map[string]phrase{
	"buyer": {"买家", "Buyer"}, "staff": {"员工", "Staff"}, "provider": {"支付平台", "Payment provider"}, "system": {"系统", "System"},
}

// fixedReasons are those of the refunds that no person began.
var fixedReasons = map[RefundCause]phrase{
	{"system", "validity_over"}: {"过期未使用", "Expired unused"},
	{"provider", "disputed"}:    {"买家发起争议", "Disputed"},
	{"provider", "at_provider"}: {"在支付平台后台退款", "Refunded in the provider's dashboard"},
}

// refundCells are who began a refund, and why.
func refundCells(language Language, cause RefundCause) (by, reason string) {
	return actorNames[cause.By].in(language), cmp.Or(fixedReasons[cause].in(language), textCell(cause.Reason))
}
