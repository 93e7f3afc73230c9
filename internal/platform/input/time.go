package input

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/width"

	"snapup/internal/platform/calendar"
	"snapup/internal/platform/fault"
)

// typedTime matches a date, a time and an optional offset. The year must come first, because 01/02/2030 could be
// either of two days.
var typedTime = regexp.MustCompile(
	`^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?:日\s*|T|\s+)` +
		`(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d{1,9})?))?` +
		`\s*(Z|[+-]\d\d(?::?\d\d)?)?$`)

// Time reads a date and time with or without seconds and an offset. Without an offset it is in the deployment's zone.
func Time(field, text string) (time.Time, error) { return timeIn(calendar.Zone(), field, text) }

var typedDay = regexp.MustCompile(`^\d{4}[-/.年]\d\d?[-/.月]\d\d?日?$`)

// DayOrTime is Time that also takes a date alone, for the start of that day.
func DayOrTime(field, text string) (time.Time, error) {
	if day := strings.TrimSpace(width.Narrow.String(text)); typedDay.MatchString(day) {
		text = day + " 00:00"
	}
	return Time(field, text)
}

// DayEndOrTime is Time that also takes a date alone, for the last millisecond of that day.
func DayEndOrTime(field, text string) (time.Time, error) {
	day := strings.TrimSpace(width.Narrow.String(text))
	if !typedDay.MatchString(day) {
		return Time(field, text)
	}
	date, err := Time(field, day+" 00:00Z")
	if err != nil {
		return date, err
	}
	return calendar.StartOf(date.AddDate(0, 0, 1), calendar.Zone()).Add(-time.Millisecond), nil
}

func timeIn(zone *time.Location, field, text string) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(width.Narrow.String(text)))
	if text == "" {
		return time.Time{}, Missing(field)
	}
	parts := typedTime.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, fault.Field(field, "请按 2030-01-31 18:00 的格式写出日期和时间",
			"write the date and time as in 2030-01-31 18:00")
	}
	const layout = "2006 1 2 15 04 05"
	if parts[6] == "" {
		parts[6] = "00"
	}
	wall := strings.Join(parts[1:7], " ")
	offset := strings.ReplaceAll(parts[7], ":", "")
	if len(offset) == len("+08") {
		offset += "00"
	}
	written, err := time.Parse(layout+"Z0700", wall+cmp.Or(offset, "Z"))
	if err != nil || written.Year() < 1971 || written.Year() > 9000 {
		return time.Time{}, fault.Field(field, "没有这个日期或时间（年份须在 1971 到 9000 之间）",
			"is no real date and time between 1971 and 9000")
	}
	written = written.Truncate(time.Millisecond)
	if offset != "" {
		return written, nil
	}
	return onWallClock(zone, field, written)
}

// onWallClock returns the instant at which clocks in zone show the date and time of wall, which is given in UTC. It
// refuses a time that a change to or from daylight saving time skips or repeats.
func onWallClock(zone *time.Location, field string, wall time.Time) (time.Time, error) {
	var found []time.Time
	for _, nearby := range []time.Time{wall.Add(-24 * time.Hour), wall.Add(24 * time.Hour)} {
		_, offset := nearby.In(zone).Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := candidate.Zone(); actual == offset {
			found = append(found, candidate)
		}
	}
	if len(found) == 0 || !found[0].Equal(found[len(found)-1]) {
		return time.Time{}, fault.Field(field, "因夏令时切换，这个时间不存在或出现两次，请加上时差，如 +08:00",
			"is skipped or repeated by a change of daylight saving time; add an offset such as +01:00")
	}
	return found[0], nil
}
