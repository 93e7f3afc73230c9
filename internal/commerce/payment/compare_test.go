package payment_test

import (
	"strings"
	"testing"
	"time"

	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/payment"
	"snapup/internal/dev/standin"
	"snapup/internal/ops/doctor"
	"snapup/internal/ops/reconcile"
	"snapup/internal/platform/ident"
	"snapup/internal/testing/testkit"
)

func (c *till) compare(repair bool) (reconcile.Comparisons, map[ident.Order]payment.DifferenceKind) {
	c.t.Helper()
	settings := c.ReconcileSettings()
	c.configure(&settings.Payments)
	period := reconcile.Period{From: time.Now().AddDate(0, 0, -4).Format(" 2006/1/2 "), Repair: repair}
	report, err := apiapp.ComparePayments(c.t.Context(), settings, period, c.Log())
	c.must(err)
	kinds := map[ident.Order]payment.DifferenceKind{}
	for _, d := range report.Providers[0].Differences {
		kinds[d.OrderID] = d.Kind
	}
	return report, kinds
}

func TestComparingAPeriodNamesEachDifference(t *testing.T) {
	atEachProvider(t, func(c *till) {
		c.paid()
		refunded, inDashboard, miscounted := c.paid(), c.paid(), c.paid()
		unnotified, forgotten, invented := c.buy(), c.buy(), c.buy()
		refunded.askForRefund()
		refunded.await(inventory.Refunded, refundedOnce)
		c.must(c.provider.RefundFromDashboard(inDashboard.checkout, 0))
		c.must(c.provider.Pay(unnotified.checkout))
		c.must(c.provider.Pay(forgotten.checkout))
		c.Exec(`DELETE FROM tb_payment WHERE order_id = ?`, forgotten.id)
		c.Exec(`UPDATE tb_payment SET amount = 8001 WHERE order_id = ?`, miscounted.id)
		c.Exec(`UPDATE tb_payment SET state = 'paid', charge = 'none', pay_time = NOW() WHERE order_id = ?`, invented.id)
		c.provider.Age(48 * time.Hour)

		lasting := map[ident.Order]payment.DifferenceKind{
			miscounted.id: payment.AmountDiffers, invented.id: payment.MissingCharge,
		}
		report, kinds := c.compare(false)
		testkit.Equal(c.t, "the differences", kinds, map[ident.Order]payment.DifferenceKind{
			miscounted.id: payment.AmountDiffers, invented.id: payment.MissingCharge, inDashboard.id: payment.RefundDiffers,
			unnotified.id: payment.UnrecordedCharge, forgotten.id: payment.UnrecordedCharge,
		})
		testkit.Equal(c.t, "payments compared", report.Providers[0].Compared, 7)
		var printed strings.Builder
		c.must(report.Print(&printed))
		if !strings.Contains(printed.String(), "Snapup: ¥80.01 paid, ¥0.00 returned. Provider: ¥80.00 paid") {
			c.t.Fatalf("it printed:\n%s", &printed)
		}
		inDashboard.await(inventory.Paid, "paid")

		report, _ = c.compare(true)
		testkit.Equal(c.t, "differences left", report.Unrepaired(), 2)
		inDashboard.await(inventory.Refunded, refundedOnce)
		unnotified.await(inventory.Paid, "paid")
		forgotten.await(inventory.Paid, "paid")
		_, kinds = c.compare(false)
		testkit.Equal(c.t, "the differences afterwards", kinds, lasting)
	})
}

func TestAPeriodIsWholeDaysOfOneQuarterAtMost(t *testing.T) {
	for period, mention := range map[reconcile.Period]string{
		{Repair: true}:                         "--from: write the date",
		{From: "2030-01-01 12:00"}:             "--from: write the date",
		{From: "2030-01-01", To: "01/02/2030"}: "--to: write the date",
		{From: "2030-01-02", To: "2030-01-01"}: "after the last day",
		{From: "2030-07-01", To: "2030-10-01"}: "at most 92 days",
	} {
		if _, _, err := period.Bounds(); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%+v gave %v", period, err)
		}
	}
	from, until, err := reconcile.Period{From: "2030年7月1日", To: "2030.9.30"}.Bounds()
	if err != nil || until.Sub(from) != 92*24*time.Hour {
		t.Errorf("a quarter is %v to %v: %v", from, until, err)
	}
}

func TestTheDoctorTriesTheCredentials(t *testing.T) {
	atEachProvider(t, func(c *till) {
		levelWith := func(settings payment.Settings) doctor.Level {
			setUp, err := settings.SetUp(false)
			c.must(err)
			for _, f := range (doctor.Doctor{DB: c.DB, Redis: c.Redis, Providers: setUp.Providers}).Run(c.t.Context()) {
				if f.Check == c.provider.Name {
					return f.Level
				}
			}
			return ""
		}
		settings := c.ReconcileSettings().Payments
		c.configure(&settings)
		testkit.Equal(c.t, "with the right keys", levelWith(settings), doctor.OK)
		c.provider.Fail(standin.AnyCall, standin.FailBefore, standin.Always)
		testkit.Equal(c.t, "with a provider that fails", levelWith(settings), doctor.Fail)
	})
}
