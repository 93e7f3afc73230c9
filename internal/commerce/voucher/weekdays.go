package voucher

import (
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"snapup/internal/platform/input"
	"snapup/internal/platform/slicex"
)

const daysInWeek = 7

// Weekdays are days of the week in order, from 1 for Monday to 7 for Sunday. nil stands for every day.
// MySQL keeps them as bits.
type Weekdays []int

// ParseWeekdays takes days in any order and with repeats. Both none and all seven give nil.
func ParseWeekdays(field string, typed []int) (Weekdays, error) {
	for _, day := range typed {
		if err := input.Range(field, day, 1, daysInWeek); err != nil {
			return nil, err
		}
	}
	return weekdaysOf(Weekdays(typed).bits()), nil
}

func weekdaysOf(bits int64) (days Weekdays) {
	for day := 1; day <= daysInWeek; day++ {
		if bits&(1<<(day-1)) != 0 {
			days = append(days, day)
		}
	}
	if len(days) == daysInWeek {
		return nil
	}
	return days
}

func (w Weekdays) bits() (bits int64) {
	for _, day := range w {
		bits |= 1 << (day - 1)
	}
	return bits
}

// Has reports whether a day is one of these.
func (w Weekdays) Has(day time.Weekday) bool {
	return len(w) == 0 || slices.ContainsFunc(w, func(number int) bool { return weekdayOf(number) == day })
}

func weekdayOf(number int) time.Weekday { return time.Weekday(number % daysInWeek) }

func (w Weekdays) hasAllOf(other Weekdays) bool {
	return len(w) == 0 || (len(other) > 0 && other.bits()&^w.bits() == 0)
}

func (w Weekdays) chinese() string {
	names := [...]string{"周日", "周一", "周二", "周三", "周四", "周五", "周六"}
	return strings.Join(slicex.Map(w, func(number int) string { return names[weekdayOf(number)] }), "、")
}

func (w Weekdays) english() string {
	return strings.Join(slicex.Map(w, func(number int) string { return weekdayOf(number).String() }), ", ")
}

// Scan implements sql.Scanner.
func (w *Weekdays) Scan(source any) error {
	var bits sql.NullInt64
	err := bits.Scan(source)
	*w = weekdaysOf(bits.Int64)
	return err
}

// Value implements driver.Valuer.
func (w Weekdays) Value() (driver.Value, error) { return w.bits(), nil }
