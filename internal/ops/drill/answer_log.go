package drill

import (
	"cmp"
	"fmt"
	"sync"

	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// answerLog records what all the buyers were told, for the checker. It is safe for concurrent use.
type answerLog struct {
	mu      sync.Mutex
	fault   int32
	answers []answer
	sales   map[ident.Voucher]saleFacts
	codes   map[fault.Code]int
	// unchecked are the acknowledged orders that nobody has looked for in MySQL yet.
	unchecked     []ident.Order
	won           int
	paidCheckouts []paidCheckout
	// checkedEntries counts the entries of draws that were found in their right places.
	checkedEntries int
	problems       []string
}

func newAnswerLog() *answerLog {
	return &answerLog{sales: map[ident.Voucher]saleFacts{}, codes: map[fault.Code]int{}}
}

func (j *answerLog) locked(work func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	work()
}

func (j *answerLog) write(who buyer, kind answerKind, orderID ident.Order) {
	j.locked(func() {
		j.answers = append(j.answers, answer{buyer: who, order: orderID, fault: j.fault, kind: kind})
		if kind == ordered {
			j.unchecked = append(j.unchecked, orderID)
		}
	})
}

func (j *answerLog) count(code fault.Code) {
	j.locked(func() { j.codes[cmp.Or(code, "success")]++ })
}

// reportProblem records something that a healthy stack never does. It fails the drill whatever MySQL holds later.
func (j *answerLog) reportProblem(format string, args ...any) {
	j.locked(func() {
		if len(j.problems) < maxExamples {
			j.problems = append(j.problems, fmt.Sprintf("fault %d: ", j.fault+1)+fmt.Sprintf(format, args...))
		}
	})
}

func (j *answerLog) takeUnchecked() (orders []ident.Order) {
	j.locked(func() { orders, j.unchecked = j.unchecked, nil })
	return orders
}

func (j *answerLog) wins() (count int) {
	j.locked(func() { count = j.won })
	return count
}
