package payment_test

import (
	"slices"
	"testing"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/dev/standin"
	"snapup/internal/platform/fault"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

const refundedOnce = "paid refund_started refunded"

func (p *purchase) askForRefund() { p.api.AsBuyer(p.buyer, "refund", p.id).OK() }

func TestARefundIsMadeOnceWhateverGoesWrong(t *testing.T) {
	atEachProvider(t, func(c *till) {
		for _, failure := range []standin.Fault{
			standin.FailBefore, standin.FailAfter, standin.Hang, standin.AnswerLate, standin.ActLate,
		} {
			c.t.Log(failure)
			p, calls := c.paid(), c.provider.Calls(standin.RefundCall)
			c.provider.Fail(standin.RefundCall, failure, 1)
			p.askForRefund()
			testkit.Eventually(c.t, "the call has arrived", func() bool { return c.provider.Calls(standin.RefundCall) > calls })
			if failure != standin.FailBefore && failure != standin.FailAfter {
				// The API gives up on the call as it stops, and the next one finishes the refund.
				c.api.AsStaff(c.admin, "refund", p.id).Refused(fault.WrongState, "refunding")
				c.api.Stop()
				c.startAPI()
			}
			p.hurry(inventory.Refunded, refundedOnce)
			c.provider.Heal()
			c.notify()
			p.await(inventory.Refunded, refundedOnce)
			testkit.Equal(c.t, "the money that went back", p.atProvider().Refunded, 8000)
			c.Audit(p.voucher)
		}
	})
}

func TestARefundThatIsRefusedLeavesTheVoucher(t *testing.T) {
	atEachProvider(t, func(c *till) {
		p := c.paid()
		c.provider.Fail(standin.RefundCall, standin.Refuse, 1)
		p.askForRefund()
		const events = "paid refund_started refund_failed"
		p.await(inventory.Paid, events)
		testkit.Equal(c.t, "whether the buyer is shown the failure", p.money().RefundFailed, true)

		p.askForRefund()
		p.await(inventory.Refunded, events+" refund_started refunded")
		testkit.Equal(c.t, "the money that went back", p.atProvider().Refunded, 8000)
		testkit.Equal(c.t, "whether the failure is still shown", p.money().RefundFailed, false)
	})
}

func TestARefundMayWaitFailAndFailLate(t *testing.T) {
	c := newTill(t, "stripe")
	p := c.paid()
	c.provider.BeginRefundsAs(standin.Pending)
	p.askForRefund()
	p.awaitRefunds(1)
	c.must(c.provider.EndRefund(p.checkout, standin.Failed))
	first := c.provider.TakeHeld()
	events := "paid refund_started refund_failed"
	p.hurry(inventory.Paid, events)

	p.askForRefund()
	p.awaitRefunds(2)
	c.must(c.provider.EndRefund(p.checkout, standin.Succeeded))
	c.notify()
	events += " refund_started refunded"
	p.await(inventory.Refunded, events)
	for _, late := range first {
		c.must(c.provider.Deliver(late))
	}
	testkit.Equal(t, "the payment after the first refund's news", p.money().State, "refunded")

	c.provider.BeginRefundsAs(standin.Succeeded)
	c.must(c.provider.EndRefund(p.checkout, standin.Failed))
	c.notify()
	p.await(inventory.Refunded, events+" refund_failed")
	testkit.Equal(t, "whether the buyer is shown the failure", p.money().RefundFailed, true)
	p.makeDue()
	p.await(inventory.Refunded, events+" refund_failed payment_returned")
	testkit.Equal(t, "the money that went back", p.atProvider().Refunded, 8000)
	testkit.Equal(t, "the books", c.Number(`SELECT SUM(amount) FROM tb_payment_return`), 8000)
	c.Audit(p.voucher)
}

func TestARefundInTheDashboardStopsTheCode(t *testing.T) {
	atEachProvider(t, func(c *till) {
		notified, atCounter, afterADay, overtaken := c.paid(), c.paid(), c.paid(), c.buy()
		codes := map[*purchase]string{notified: notified.code(), atCounter: atCounter.code(), afterADay: afterADay.code()}
		c.must(c.provider.RefundFromDashboard(notified.checkout, 0))
		c.notify()
		if c.provider.NotifiesDashboardRefunds {
			notified.await(inventory.Refunded, refundedOnce)

			c.must(c.provider.Pay(overtaken.checkout))
			c.must(c.provider.RefundFromDashboard(overtaken.checkout, 0))
			for _, n := range slices.Backward(c.provider.TakeHeld()) {
				c.must(c.provider.Deliver(n))
			}
			overtaken.await(inventory.Refunded, refundedOnce)
		}

		// These two refunds are never notified.
		c.must(c.provider.RefundFromDashboard(atCounter.checkout, 0))
		c.must(c.provider.RefundFromDashboard(afterADay.checkout, 0))
		afterADay.makeDue()
		testkit.Eventually(c.t, "the daily question has stopped the code", func() bool {
			return c.api.Order(afterADay.buyer, afterADay.id).State != inventory.Paid
		})
		for p, code := range codes {
			p.redeem(code).Refused(fault.WrongState, "refund")
			testkit.Equal(c.t, "refunds", p.atProvider().Refunds, 1)
		}
	})
}

func TestADashboardRefundThatIsPartialOrFails(t *testing.T) {
	c := newTill(t, "stripe")
	partial, failing, failingLate, redeemed := c.paid(), c.paid(), c.paid(), c.paid()
	c.must(c.provider.RefundFromDashboard(partial.checkout, 1000))
	c.must(c.provider.RefundFromDashboard(failingLate.checkout, 0))
	redeemed.redeem(redeemed.code()).OK()
	c.must(c.provider.RefundFromDashboard(redeemed.checkout, 0))
	c.notify()
	partial.await(inventory.Paid, "paid payment_returned")
	testkit.Equal(t, "what the buyer is shown", partial.money().Returned, 1000)
	partial.askForRefund()
	partial.await(inventory.Refunded, "paid payment_returned refund_started refunded")

	redeemed.await(inventory.Redeemed, "paid redeemed payment_returned")
	c.api.AsStaff(c.admin, "undo-redeem", redeemed.id).Refused(fault.WrongState, "has gone back")

	failingLate.await(inventory.Refunded, refundedOnce)
	c.must(c.provider.EndRefund(failingLate.checkout, standin.Failed))
	c.notify()
	failingLate.await(inventory.Refunded, refundedOnce+" payment_returned")
	for _, p := range []*purchase{partial, redeemed, failingLate} {
		testkit.Equal(t, "the money that went back", p.atProvider().Refunded, 8000)
	}

	c.provider.BeginRefundsAs(standin.Pending)
	c.must(c.provider.RefundFromDashboard(failing.checkout, 0))
	c.notify()
	failing.await(inventory.Refunding, "paid refund_started")
	c.must(c.provider.EndRefund(failing.checkout, standin.Failed))
	c.notify()
	failing.await(inventory.Paid, "paid refund_started refund_failed")
	failing.redeem(failing.code()).OK()
}

func TestADisputeStopsTheCodeUntilItIsDecided(t *testing.T) {
	c := newTill(t, "stripe")
	won, lost, unnotified := c.paid(), c.paid(), c.paid()
	code := won.code()
	c.must(c.provider.Dispute(won.checkout))
	c.must(c.provider.Dispute(lost.checkout))
	opened := c.provider.TakeHeld()
	for _, n := range opened {
		c.must(c.provider.Deliver(n))
	}
	won.redeem(code).Refused(fault.WrongState, "refunding")
	testkit.Equal(t, "whether the buyer is shown it", won.money().Disputed, true)

	c.must(c.provider.EndDispute(won.checkout, true))
	c.must(c.provider.EndDispute(lost.checkout, false))
	c.notify()
	for _, late := range opened {
		c.must(c.provider.Deliver(late))
	}
	const disputed = "paid payment_disputed refund_started dispute_ended"
	lost.await(inventory.Refunded, disputed+" refunded")
	won.await(inventory.Paid, disputed+" refund_failed")
	won.redeem(code).OK()
	c.Audit(lost.voucher)

	// A refund that a dispute blocks waits for it, and the code stays stopped.
	c.must(c.provider.Dispute(unnotified.checkout))
	c.provider.TakeHeld()
	c.api.AsStaff(c.admin, "refund", unnotified.id).OK()
	unnotified.await(inventory.Refunding, "paid refund_started payment_disputed")
	c.must(c.provider.EndDispute(unnotified.checkout, true))
	c.notify()
	unnotified.await(inventory.Refunded, "paid refund_started payment_disputed dispute_ended refunded")
}

func TestAnExpiredVoucherIsRefundedUnlessTheMerchantSaysNo(t *testing.T) {
	c := newTill(t, "stripe")
	validUntil := time.Now().AddDate(1, 0, 0).Format(time.DateOnly)
	terms := apptest.Fields{"validUntil": validUntil}
	unused, used := c.paid(terms), c.paid(terms)
	kept := c.paid(terms, apptest.Fields{"refundExpired": false})
	used.redeem(used.code()).OK()

	c.provider.Fail(standin.RefundCall, standin.Refuse, 1)
	c.Exec(`UPDATE tb_voucher SET valid_until = NOW() - INTERVAL 1 SECOND`)
	// The voucher is of no use any more, so a refusal leaves the money owed.
	unused.await(inventory.Refunding, "paid refund_started refund_failed")
	unused.makeDue()
	unused.await(inventory.Refunded, "paid refund_started refund_failed refunded")
	testkit.Equal(t, "the money that went back", unused.atProvider().Refunded, 8000)
	used.await(inventory.Redeemed, "paid redeemed")
	kept.await(inventory.Paid, "paid")
}
