package input

import (
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/width"

	"snapup/internal/platform/fault"
)

var compactDate = regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)$`)

// Date reads a date without a time. It returns midnight in UTC, as package calendar takes dates.
func Date(field, text string) (time.Time, error) {
	text = compactDate.ReplaceAllString(strings.TrimSpace(width.Narrow.String(text)), "$1-$2-$3")
	if !typedDay.MatchString(text) {
		return time.Time{}, fault.Field(field, "请按 2030-01-31 的格式写出日期", "write the date as in 2030-01-31")
	}
	return Time(field, text+" 00:00Z")
}
