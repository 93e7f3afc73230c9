package payment

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"snapup/internal/platform/wechatpay"
)

// weChatRefunds is what can be found out about the refunds of one payment.
type weChatRefunds struct {
	payment wechatpay.Payment
	// found has those that WeChat Pay has accepted, by their numbers.
	found    map[string]wechatpay.Refund
	standing Standing
}

func (r weChatRefunds) left() int64 {
	return r.payment.Amount.Fen - r.standing.Returned - r.standing.Returning
}

// isUnexplained reports whether WeChat Pay says that there is a refund, and none has been found.
func (r weChatRefunds) isUnexplained() bool {
	return r.payment.State == wechatpay.Refunding && len(r.found) == 0
}

// weChatOutcome leaves an abnormal refund pending. Its money has left the merchant, and staff can still send it on to
// the buyer, so the voucher must not become usable again.
func weChatOutcome(status wechatpay.RefundStatus) Refund {
	switch status {
	case wechatpay.RefundSucceeded:
		return Refund{Progress: succeeded}
	case wechatpay.RefundClosed:
		return Refund{Progress: failed, Cause: string(status)}
	case wechatpay.RefundAbnormal:
		return Refund{Progress: pending, Cause: string(status)}
	}
	return Refund{Progress: pending}
}

// findRefunds asks about the refunds that Snapup knows of. If there may be others, it looks for them in the bills.
// With an error, it returns what it has found so far.
func (w *weChatCheckout) findRefunds(ctx context.Context, p Payment) (refunds weChatRefunds, err error) {
	refunds.found = map[string]wechatpay.Refund{}
	refunds.payment, err = w.client.Query(ctx, p.ID)
	if err != nil || (refunds.payment.State == wechatpay.Paid && p.hasNoKnownRefund()) {
		return refunds, err
	}
	known := knownRefundNumbers(p)
	err = w.addRefunds(ctx, &refunds, known)
	if err != nil || refunds.payment.State != wechatpay.Refunding || refunds.left() <= 0 {
		return refunds, err
	}
	listed, err := w.bills.refundNumbers(ctx, p.ID, refunds.payment.PaidAt)
	if err != nil {
		return refunds, err
	}
	listed = slices.DeleteFunc(listed, func(number string) bool { return slices.Contains(known, number) })
	err = w.addRefunds(ctx, &refunds, listed)
	return refunds, err
}

func (w *weChatCheckout) addRefunds(ctx context.Context, refunds *weChatRefunds, numbers []string) error {
	for _, number := range numbers {
		refund, err := w.client.QueryRefund(ctx, number)
		if errors.Is(err, wechatpay.ErrNoRefund) {
			continue
		}
		if err != nil {
			return err
		}
		if _, isCounted := refunds.found[number]; !isCounted && refund.PaymentNumber == refunds.payment.Number {
			refunds.found[number] = refund
			refunds.standing.add(refund.Amount.Fen, weChatOutcome(refund.Status).Progress)
		}
	}
	return nil
}

// Standing takes a refund that it cannot find for one of the whole payment, which stops the code. WeChat Pay tells the
// amount of a refund from its dashboard only in the next day's bill.
func (w *weChatCheckout) Standing(ctx context.Context, p Payment) (Standing, error) {
	refunds, err := w.findRefunds(ctx, p)
	switch {
	case refunds.isUnexplained() && p.Returned == 0 && (err == nil || p.hasNoKnownRefund()):
		// A cashier must hear of this even if the bills cannot be read in time.
		return Standing{Returning: refunds.left()}, nil
	case err != nil:
		return Standing{}, err
	case refunds.isUnexplained():
		// The bill that once explained it is too old to be had.
		return Standing{Returned: p.Returned}, nil
	}
	return refunds.standing, nil
}

func (w *weChatCheckout) Refund(ctx context.Context, p Payment) (Refund, error) {
	refunds, err := w.findRefunds(ctx, p)
	if err != nil {
		return Refund{}, err
	}
	if refunds.isUnexplained() {
		refunds.standing.Returned = p.Returned
	}
	number := refundNumber(p, p.RefundRound)
	own, wasAsked := refunds.found[number]
	switch {
	case refunds.standing.Returned >= refunds.payment.Amount.Fen:
		return Refund{Progress: succeeded}, nil
	case wasAsked && own.Status != wechatpay.RefundSucceeded:
		return weChatOutcome(own.Status), nil
	case refunds.standing.Returning > 0:
		// If another refund fails, more is left. One round has one refund, so it waits for the others to end.
		return Refund{Progress: pending}, nil
	}
	made, err := w.client.Refund(ctx, wechatpay.RefundRequest{
		Number: number, PaymentNumber: p.ID, Fen: refunds.left(), PaidFen: refunds.payment.Amount.Fen,
		NotifyURL: w.notifyURL,
	})
	refused, isRefused := finalRefusal[*wechatpay.Refusal](err)
	switch {
	case isRefused && isAboutAnotherRefund(refused, refunds):
		return Refund{Progress: pending, Cause: refused.Code}, nil
	case isRefused:
		return Refund{Progress: failed, Cause: refused.Code}, nil
	case err != nil:
		return Refund{}, err
	}
	return weChatOutcome(made.Status), nil
}

// isAboutAnotherRefund reports whether a refund was refused because staff have made one that is in no bill yet.
// WeChat Pay has no code for that, and says it only in words: "fully refunded", or more than the "refundable amount".
func isAboutAnotherRefund(refused *wechatpay.Refusal, refunds weChatRefunds) bool {
	return refused.Code == "INVALID_REQUEST" && (refunds.isUnexplained() ||
		strings.Contains(refused.Message, "全额退款") || strings.Contains(refused.Message, "可退金额"))
}

// Records asks how each refund has ended, because a bill is never brought up to date.
func (w *weChatCheckout) Records(ctx context.Context, from, until time.Time) (Records, error) {
	records, err := w.bills.records(ctx, from, until)
	if err != nil {
		return Records{}, err
	}
	for i, listed := range records.Refunds {
		if listed.progress == pending {
			refund, err := w.client.QueryRefund(ctx, listed.reference)
			if err != nil {
				return Records{}, err
			}
			records.Refunds[i].progress = weChatOutcome(refund.Status).Progress
		}
	}
	return records, nil
}
