package alipay

import (
	"context"

	"snapup/internal/platform/paykit"
)

// Refund gives money back, and reports whether it has gone. Alipay acts once for each refundNumber of a trade, so
// after an error that is not a final Refusal, or if the money has not gone yet, ask again with the same arguments.
func (c *Client) Refund(ctx context.Context, number, refundNumber string, fen int64) (isDone bool, err error) {
	var answer struct {
		Number     string `json:"out_trade_no"`
		FundChange string `json:"fund_change"`
	}
	business := map[string]string{
		"out_trade_no": number, "out_request_no": refundNumber, "refund_amount": paykit.Yuan(fen),
	}
	if err := c.call(ctx, "alipay.trade.refund", business, &answer); err != nil {
		return false, err
	}
	if err := checkNumber(answer.Number, number); err != nil {
		return false, err
	}
	if answer.FundChange == "Y" {
		return true, nil
	}
	// No money moved in this call. It may have in an earlier one.
	refunded, err := c.QueryRefund(ctx, number, refundNumber)
	return refunded > 0, err
}

// QueryRefund gives what has gone back under a refund's number. That is 0 if the refund is unknown, has failed or is
// still under way: Alipay does not tell those apart.
func (c *Client) QueryRefund(ctx context.Context, number, refundNumber string) (fen int64, err error) {
	var answer struct {
		Number string `json:"out_trade_no"`
		Status string `json:"refund_status"`
		Yuan   string `json:"refund_amount"`
	}
	business := map[string]string{"out_trade_no": number, "out_request_no": refundNumber}
	err = c.call(ctx, "alipay.trade.fastpay.refund.query", business, &answer)
	if err != nil || answer.Status != "REFUND_SUCCESS" {
		return 0, err
	}
	if err := checkNumber(answer.Number, number); err != nil {
		return 0, err
	}
	return paykit.Fen(answer.Yuan)
}
