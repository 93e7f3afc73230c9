package standin

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
)

// Call is a kind of request to a provider.
type Call string

// The kinds of call. Snapup makes no OpenCall to Alipay, whose checkouts are signed links.
const (
	AnyCall    Call = "any"
	OpenCall   Call = "open"
	QueryCall  Call = "query"
	CloseCall  Call = "close"
	RefundCall Call = "refund"
	// RefundQueryCall asks about the refunds or disputes of one charge.
	RefundQueryCall Call = "refund query"
	// ListCall asks for a period's records, or for WeChat Pay's certificates.
	ListCall Call = "list"
)

// Fault is a way for a call to go wrong.
type Fault string

// The faults. Stripe saves a 500 under the request's idempotency key, and replays it for a day.
const (
	// Hang does nothing, and holds the connection until the caller gives up or Heal drops it.
	Hang Fault = "hang"
	// AnswerLate acts at once, and answers at Heal.
	AnswerLate Fault = "answer late"
	// ActLate acts and answers at Heal, even if the caller has given up.
	ActLate Fault = "act late"
	// FailBefore answers with an internal error and does nothing. FailAfter acts first.
	FailBefore Fault = "fail before"
	FailAfter  Fault = "fail after"
	// Refuse answers with a refusal that asking again will not change.
	Refuse Fault = "refuse"
	// LackFunds refuses a refund because the merchant's balance is too low.
	LackFunds Fault = "lack funds"
)

// Always makes a fault last until Heal.
const Always = -1

// maxRequestBytes is more than any provider's request needs.
const maxRequestBytes = 1 << 20

type plannedFault struct {
	call  Call
	fault Fault
	times int
}

type faults struct {
	planned []*plannedFault
	calls   map[Call]int
	// healed is closed, and replaced, by Heal.
	healed chan struct{}
}

// Fail makes the next calls of a kind go wrong, so many times or Always. Faults apply in the order they were planned.
func (s *Server) Fail(call Call, fault Fault, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if times != 0 {
		s.planned = append(s.planned, &plannedFault{call, fault, times})
	}
}

// Heal forgets the planned faults, and lets the calls that are waiting go on.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.healed)
	s.planned, s.healed = nil, make(chan struct{})
}

// Calls counts the calls of a kind that have arrived, including those that went wrong.
func (s *Server) Calls(call Call) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[call]
}

// arrive counts a call, and returns the fault that it meets, or "".
func (s *Server) arrive(call Call) (Fault, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[call]++
	s.calls[AnyCall]++
	for i, p := range s.planned {
		if p.call == call || p.call == AnyCall {
			if p.times--; p.times == 0 {
				s.planned = slices.Delete(s.planned, i, i+1)
			}
			return p.fault, s.healed
		}
	}
	return "", nil
}

// answer is a response to a call.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// serve answers one call, through whatever fault is planned for it. act runs with the Server locked.
func (s *Server) serve(w http.ResponseWriter, r *http.Request, call Call, act func(*http.Request) answer) {
	// The body is read first, so that a call can still act after its caller has gone.
	body, err := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	fault, healed := s.arrive(call)
	switch fault {
	case Hang:
		s.awaitHealing(r.Context(), healed)
		panic(http.ErrAbortHandler)
	case ActLate:
		s.awaitHealing(s.closed, healed)
	}
	reply := s.answerWith(fault, r, call, act)
	if fault == AnswerLate {
		s.awaitHealing(r.Context(), healed)
	}
	maps.Copy(w.Header(), reply.header)
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body)
}

func (s *Server) answerWith(fault Fault, r *http.Request, call Call, act func(*http.Request) answer) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch fault {
	case FailAfter:
		act(r)
		return s.protocol.failure(r, call, fault)
	case FailBefore, Refuse, LackFunds:
		return s.protocol.failure(r, call, fault)
	}
	return act(r)
}

func (s *Server) awaitHealing(ctx context.Context, healed <-chan struct{}) {
	select {
	case <-healed:
	case <-ctx.Done():
	}
}
