package payment

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
)

// This file has what Alipay and WeChat Pay have in common. Both go by Snapup's own numbers for payments and refunds,
// and neither can list the refunds of one payment.

const (
	// clockMargin allows for a provider's clock that differs from ours, and for the time that a call takes.
	clockMargin = 10 * time.Second
	// roundsAsked is how many of Snapup's latest refunds of a payment are asked about. All earlier ones have failed.
	roundsAsked = 10
	noteFormat  = "snapup-%d-%d-%d"
)

var paymentIDPattern = regexp.MustCompile(`^[A-Z2-7]{` + strconv.Itoa(paymentIDLength) + `}$`)

// refundNumber is Snapup's number for one round of refunding a payment. The provider acts on each number once.
func refundNumber(p Payment, round int) string { return p.ID + "R" + strconv.Itoa(round) }

// knownRefundNumbers lists each number under which a payment may have a refund, once.
func knownRefundNumbers(p Payment, others ...string) []string {
	numbers := append(p.References(), others...)
	for round := max(0, p.RefundRound-roundsAsked+1); round <= p.RefundRound; round++ {
		numbers = append(numbers, refundNumber(p, round))
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// hasNoKnownRefund reports whether Snapup has neither asked for a refund of a payment nor heard of one.
func (p Payment) hasNoKnownRefund() bool {
	return p.State == paid && p.RefundRound == 0 && p.ReferenceList == ""
}

// noteOf gives the text that the provider keeps with a payment, from which a restore can make its order again.
func noteOf(r inventory.Reservation) string {
	return fmt.Sprintf(noteFormat, int64(r.OrderID), int64(r.UserID), int64(r.VoucherID))
}

// reservationIn gives nothing for a note that is not Snapup's.
func reservationIn(note string) (r inventory.Reservation) {
	if _, err := fmt.Sscanf(note, noteFormat, &r.OrderID, &r.UserID, &r.VoucherID); err != nil {
		return inventory.Reservation{}
	}
	return r
}

// allowedExpiry moves the end of a checkout into the span that a provider allows.
func allowedExpiry(wanted time.Time, shortest, longest time.Duration) time.Time {
	life := min(max(time.Until(wanted), shortest+clockMargin), longest-clockMargin)
	return time.Now().Add(life).Round(time.Second)
}

// receiptOfUnknown is for a checkout that the provider, when asked at this time, had not heard of.
func receiptOfUnknown(p Payment, askedAt time.Time) Receipt {
	receipt := Receipt{PaymentID: p.ID, Session: p.ID}
	if askedAt.After(p.ExpiresAt) {
		receipt.Progress = failed
	}
	return receipt
}

// refusal is a provider's answer that it has not done what was asked.
type refusal interface {
	error
	IsFinal() bool
}

// finalRefusal returns the refusal in err, if the provider has judged the request and has done nothing.
func finalRefusal[R refusal](err error) (R, bool) {
	found, is := errors.AsType[R](err)
	return found, is && found.IsFinal()
}

func forgedNotification(cause error) error {
	return fault.Field("body", "通知无效（%s）", "is not a valid notification: %s", cause)
}
