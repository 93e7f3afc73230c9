package sale

import (
	"time"

	"snapup/internal/platform/fault"
)

// Outcome is a kind of answer to a purchase.
type Outcome uint8

// The outcomes. All but Won are named after their refusal code.
const (
	Won Outcome = iota
	SoldOut
	AlreadyBought
	Busy
	Unknown
	NotStarted
	Ended
	Paused
	RateLimited
	NotFound
	// Outcomes is how many there are.
	Outcomes
)

// noSale stands in for a voucher id that may be made up, or whose sale is over.
const noSale = 0

var outcomeCodes = [Outcomes]fault.Code{
	"won", fault.SoldOut, fault.AlreadyBought, fault.Busy, fault.OutcomeUnknown,
	fault.NotStarted, fault.Ended, fault.Paused, fault.RateLimited, fault.NotFound,
}

func (o Outcome) String() string { return string(outcomeCodes[o]) }

func outcomeOf(code fault.Code) Outcome {
	for outcome := SoldOut; outcome < Outcomes; outcome++ {
		if outcomeCodes[outcome] == code {
			return outcome
		}
	}
	return Unknown
}

// Answers counts purchases by outcome.
type Answers [Outcomes]int64

// Observer hears what buyers are told. Buyers wait for it, so it must neither block nor allocate.
type Observer struct {
	// Answered hears of each answer once. voucherID is 0 for a sale that does not exist or is finished.
	Answered func(voucherID int64, answers Answers)
	// Batched hears a batch's size, and how long its first buyer waited. Set both or neither.
	Batched func(size int, took time.Duration)
}

// countBatch leaves out buyers who met a closed sale, because they try again, and callers who are not logged in.
func (s *Service) countBatch(purchases []purchase, took time.Duration, err error) {
	if s.Observer.Answered == nil {
		return
	}
	s.Observer.Batched(len(purchases), took)
	failure := outcomeOf(fault.CodeOf(err))
	var answers Answers
	for i := range purchases {
		p := &purchases[i]
		switch p.counted = err != nil || p.refusal != errClosed; {
		case err != nil:
			answers[failure]++
		case p.refusal == nil:
			answers[Won]++
		case p.counted && p.refusal != fault.ErrUnauthorized:
			answers[outcomeOf(p.refusal.Code)]++
		}
		if i == len(purchases)-1 || purchases[i+1].voucherID != p.voucherID {
			s.Observer.Answered(p.voucherID, answers)
			answers = Answers{}
		}
	}
}

// countOnce counts a refusal unless its batch has, and returns it.
func (s *Service) countOnce(p purchase, refusal error) error {
	if p.counted {
		return refusal
	}
	return s.countAlone(p.voucherID, refusal)
}

// countAlone counts a refusal that no batch gave, and returns it.
func (s *Service) countAlone(voucherID int64, refusal error) error {
	if s.Observer.Answered != nil {
		var answers Answers
		answers[outcomeOf(fault.CodeOf(refusal))]++
		s.Observer.Answered(voucherID, answers)
	}
	return refusal
}
