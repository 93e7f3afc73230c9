package doctor

import (
	"context"
	"sync"
	"time"

	"snapup/internal/commerce/order"
	"snapup/internal/commerce/payment"
)

// refundLateAfter leaves a shop time to hand back money that was paid at its counter.
const refundLateAfter = 3 * 24 * time.Hour

// checkCredentials makes a call to each provider that moves no money.
func (d Doctor) checkCredentials(ctx context.Context, f *Findings) {
	results := make([]error, len(d.Providers))
	var asking sync.WaitGroup
	for i, provider := range d.Providers {
		asking.Go(func() { results[i] = provider.CheckCredentials(ctx) })
	}
	asking.Wait()
	for i, provider := range d.Providers {
		switch name := provider.Name(); {
		case provider == payment.Demo{}:
		case results[i] == nil:
			f.pass(name, "it accepts the credentials")
		default:
			f.add(Fail, name, "Check its flags against its console, and that this host can reach it.",
				"a trial call failed: %q", results[i].Error())
		}
	}
}

func (d Doctor) checkDisputes(ctx context.Context, f *Findings) {
	if disputed, err := payment.Disputes(ctx, d.DB); err != nil {
		f.unreadable("disputes", err)
	} else if len(disputed) > 0 {
		f.add(Warn, "disputes", "Answer each in the provider's dashboard. An unused code stays stopped until it is decided.",
			"%d are open, such as for charge %s of order %d", len(disputed), disputed[0].Charge, disputed[0].OrderID)
	}
}

func (d Doctor) checkRefunds(ctx context.Context, f *Findings) {
	stuck, err := payment.StuckRefunds(ctx, d.DB)
	var late int64
	if err == nil {
		late, err = order.CountRefundingFor(ctx, d.DB, refundLateAfter)
	}
	switch {
	case err != nil:
		f.unreadable("refunds", err)
	case len(stuck) > 0:
		f.add(Warn, "refunds", "Look the charge up in the provider's dashboard, and check the account's balance.",
			"%d are stuck at the provider, such as charge %s of order %d", len(stuck), stuck[0].Charge, stuck[0].OrderID)
	case late > 0:
		f.add(Warn, "refunds", "Search the orders for refunding. Money that was paid at a counter is the shop's to hand back.",
			"%d orders have waited over three days for their refund", late)
	default:
		f.pass("refunds", "none is stuck")
	}
}
