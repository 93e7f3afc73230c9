package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
)

// Comparison is how a period's payments in MySQL stand beside one provider's records.
type Comparison struct {
	Provider string `json:"provider"`
	// These bound the provider's records. The payments outside them that MySQL knows were asked about one by one.
	ListedFrom  time.Time `json:"listedFrom"`
	ListedUntil time.Time `json:"listedUntil"`
	// Compared counts the payments that were made or refunded in the period. Foreign counts other programs' charges.
	Compared    int          `json:"compared"`
	Foreign     int          `json:"foreign"`
	Differences []Difference `json:"differences"`
}

// Difference is one payment on which the two disagree.
type Difference struct {
	Kind      DifferenceKind `json:"kind"`
	OrderID   ident.Order    `json:"orderId,string"`
	PaymentID string         `json:"paymentId"`
	Charge    string         `json:"charge"`
	Here      Sums           `json:"snapup"`
	There     Sums           `json:"provider"`
	Repaired  bool           `json:"repaired"`
}

// Sums are what one side has for a payment, in fen.
type Sums struct {
	Paid     int64 `json:"paid"`
	Returned int64 `json:"returned"`
	Disputed bool  `json:"disputed"`
}

func (s Sums) String() string {
	text := yuan(s.Paid) + " paid, " + yuan(s.Returned) + " returned"
	if s.Disputed {
		return text + ", disputed"
	}
	return text
}

// DifferenceKind names what differs.
type DifferenceKind string

// The kinds of difference. The last two cannot be repaired from the provider's side.
const (
	UnrecordedCharge DifferenceKind = "unrecorded_charge"
	RefundDiffers    DifferenceKind = "refund_differs"
	DisputeDiffers   DifferenceKind = "dispute_differs"
	MissingCharge    DifferenceKind = "missing_charge"
	AmountDiffers    DifferenceKind = "amount_differs"
)

// comparedPayment is a payment with what the provider lists for it. Its State is "" if MySQL lacks it.
type comparedPayment struct {
	Payment
	listed Trace
}

// Compare compares a period with each provider. With repair, it also records what the provider says.
func (s *Service) Compare(ctx context.Context, from, until time.Time, repair bool) (all []Comparison, err error) {
	for _, provider := range s.Providers {
		comparison, err := s.compareWith(ctx, provider, from, until, repair)
		if err != nil {
			return nil, err
		}
		all = append(all, comparison)
	}
	return all, nil
}

func (s *Service) compareWith(
	ctx context.Context, provider Provider, from, until time.Time, repair bool,
) (Comparison, error) {
	records, err := s.records(ctx, provider, from, until)
	if err != nil {
		return Comparison{}, err
	}
	payments, foreign, err := s.pairUp(ctx, provider.Name(), records, from, until)
	if err != nil {
		return Comparison{}, err
	}
	result := Comparison{
		Provider: provider.Name(), ListedFrom: cmp.Or(records.From, from), ListedUntil: records.Until,
		Compared: len(payments), Foreign: foreign, Differences: []Difference{},
	}
	var mu sync.Mutex
	asking, ctx := errgroup.WithContext(ctx)
	asking.SetLimit(followAtOnce)
	for _, p := range slices.DeleteFunc(payments, comparedPayment.agreesWithListing) {
		asking.Go(func() error {
			difference, err := s.compareOne(ctx, provider, p, repair)
			if err != nil {
				return fmt.Errorf("asking %s about the payment of order %d: %w", provider.Name(), p.OrderID, err)
			}
			mu.Lock()
			defer mu.Unlock()
			if difference.Kind != "" {
				result.Differences = append(result.Differences, difference)
			}
			return nil
		})
	}
	err = asking.Wait()
	slices.SortFunc(result.Differences, func(a, b Difference) int { return cmp.Compare(a.OrderID, b.OrderID) })
	return result, err
}

// pairUp gathers the payments that either side has in the period, and counts the charges that are not this deployment's.
func (s *Service) pairUp(
	ctx context.Context, provider string, records Records, from, until time.Time,
) (payments []comparedPayment, foreign int, err error) {
	charges := slices.DeleteFunc(records.Checkouts, func(t Trace) bool { return t.Progress != succeeded })
	var inPeriod []Payment
	err = s.db.SelectContext(ctx, &inPeriod, selectPayments+`
		WHERE provider = ? AND ((pay_time >= ? AND pay_time < ?) OR (refund_time >= ? AND refund_time < ?))`,
		provider, from, until, from, until)
	charged, chargedErr := s.readWhereIn(ctx, provider, "id", slicex.Map(charges, func(t Trace) string { return t.PaymentID }))
	withRefund, refundErr := s.readWhereIn(ctx, provider, "charge", records.refundedCharges())
	if err := errors.Join(err, chargedErr, refundErr); err != nil {
		return nil, 0, err
	}
	rows := map[string]Payment{}
	for _, p := range slices.Concat(inPeriod, charged, withRefund) {
		rows[p.ID] = p
	}
	isListed := map[string]bool{}
	for _, t := range charges {
		isListed[t.PaymentID] = true
	}
	// A payment whose charge is not listed may still have a refund that is.
	for _, p := range rows {
		if !isListed[p.ID] {
			charges = append(charges, Trace{PaymentID: p.ID, Charge: p.Charge})
		}
	}
	records.Checkouts = charges
	records.addRefunds()
	for _, t := range records.Checkouts {
		p, isKnown := rows[t.PaymentID]
		if !isKnown && !s.isOwn(t) {
			foreign++
			continue
		} else if !isKnown {
			p = Payment{ID: t.PaymentID, OrderID: t.OrderID, Provider: provider, Session: t.Session, Amount: t.price}
		}
		payments = append(payments, comparedPayment{p, t})
	}
	return payments, foreign, nil
}

func (p comparedPayment) agreesWithListing() bool {
	return p.sums() == Sums{Paid: p.listed.Amount, Returned: p.listed.standing.Returned} &&
		p.Charge == p.listed.Charge && p.listed.standing.Returning == 0
}

func (p Payment) sums() Sums {
	if p.Charge == "" {
		return Sums{}
	}
	return Sums{Paid: p.Amount, Returned: p.Returned, Disputed: p.Disputed}
}

// compareOne asks the provider about a payment, because a listing also differs if part of the story lies outside the
// period. The Kind is "" if they agree after all.
func (s *Service) compareOne(ctx context.Context, provider Provider, p comparedPayment, repair bool) (Difference, error) {
	receipt, err := provider.LookUp(ctx, p.Payment)
	if err != nil {
		return Difference{}, err
	}
	var standing Standing
	if receipt.Progress == succeeded {
		asked := p.Payment
		asked.Charge, asked.Amount = receipt.Charge, receipt.Amount
		asked.addReferences(p.listed.references...)
		if standing, err = provider.Standing(ctx, asked); err != nil {
			return Difference{}, err
		}
	}
	d := Difference{
		OrderID: p.OrderID, PaymentID: p.ID, Charge: cmp.Or(receipt.Charge, p.Charge), Here: p.sums(),
		There: Sums{Paid: receipt.Amount, Returned: standing.Returned, Disputed: standing.IsDisputed},
	}
	switch {
	case receipt.Progress != succeeded:
		d.Kind = MissingCharge
	case p.Charge == "":
		d.Kind = UnrecordedCharge
	case d.Here.Paid != d.There.Paid:
		d.Kind = AmountDiffers
	case d.Here.Disputed != d.There.Disputed:
		d.Kind = DisputeDiffers
	case !standing.isKnownTo(p.Payment):
		d.Kind = RefundDiffers
	}
	if !repair || d.Kind == "" || d.Kind == MissingCharge || d.Kind == AmountDiffers {
		return d, nil
	}
	d.Repaired = true
	return d, s.repair(ctx, provider, p, receipt)
}

func (s *Service) repair(ctx context.Context, provider Provider, p comparedPayment, receipt Receipt) (err error) {
	if p.State == "" {
		if p.Payment, err = s.adopt(ctx, p.listed); err != nil {
			return err
		}
	}
	if err := s.recordReceipt(ctx, p.Payment, receipt); err != nil {
		return err
	}
	return s.recheck(ctx, provider, p.Payment, p.listed.references...)
}
