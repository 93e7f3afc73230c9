package voucher_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/apitime"
	"snapup/internal/platform/calendar"
)

const hoursTried = 24 * 30

// hour counts from a Monday's midnight in the deployment's zone.
func hour(n int) time.Time {
	return time.Date(2030, 1, 7, 0, 0, 0, 0, calendar.Zone()).Add(time.Duration(n) * time.Hour).UTC()
}

func randomVoucher(t *testing.T, random *rand.Rand) (v voucher.Voucher) {
	if random.IntN(2) == 0 {
		v.ValidFrom = apitime.Of(hour(random.IntN(200)))
	}
	if random.IntN(2) == 0 {
		v.ValidUntil = apitime.Of(hour(random.IntN(400)).Add(-time.Millisecond))
	}
	var days []int
	for range random.IntN(4) {
		days = append(days, 1+random.IntN(7))
	}
	var err error
	if v.ValidDays, err = voucher.ParseWeekdays("validDays", days); err != nil {
		t.Fatal(err)
	}
	return v
}

// isUsable works the terms out by counting hours.
func isUsable(v voucher.Voucher, n int) bool {
	isItsDay := v.ValidDays == nil
	for _, day := range v.ValidDays {
		isItsDay = isItsDay || day == n/24%7+1
	}
	return isItsDay && !hour(n).Before(v.ValidFrom.Time) && (v.ValidUntil.IsZero() || hour(n).Before(v.ValidUntil.Time))
}

func TestNextUseIsTheFirstUsableHour(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		v, now := randomVoucher(t, random), random.IntN(450)
		first := now
		for first < hoursTried && !isUsable(v, first) {
			first++
		}
		next, exists := v.NextUse(hour(now))
		if exists != (first < hoursTried) || (exists && !next.Equal(hour(first))) {
			t.Fatalf("%+v at %v: got %v, %t; want %v", v.Terms, hour(now), next, exists, hour(first))
		}
		if err := v.CheckUsable(hour(now)); (err == nil) != isUsable(v, now) {
			t.Fatalf("%+v at %v: %v", v.Terms, hour(now), err)
		}
	}
}

func TestAnEditThatIsNotNarrowingTakesNoHourAway(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	widenings := 0
	for range 1000 {
		before, after := randomVoucher(t, random), randomVoucher(t, random)
		if after.NarrowedField(before) != "" {
			continue
		}
		widenings++
		for n := range hoursTried {
			if isUsable(before, n) && !isUsable(after, n) {
				t.Fatalf("%+v to %+v takes %v away", before.Terms, after.Terms, hour(n))
			}
		}
	}
	if widenings < 50 {
		t.Fatalf("only %d edits were let through", widenings)
	}
}

func TestTheLastMillisecondIsStillValid(t *testing.T) {
	terms := voucher.Terms{ValidUntil: apitime.Of(hour(24).Add(-time.Millisecond)), RefundExpired: true}
	if terms.IsExpiredForRefund(hour(24).Add(-time.Nanosecond)) || !terms.IsExpiredForRefund(hour(24)) {
		t.Error("the voucher does not expire at midnight")
	}
}
