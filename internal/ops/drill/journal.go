package drill

import (
	"cmp"
	"fmt"
	"sync"

	"snapup/internal/platform/fault"
)

// journal is where the whole crowd writes down what it was told.
type journal struct {
	mu      sync.Mutex
	fault   int32
	answers []answer
	sales   map[int64]saleFacts
	codes   map[fault.Code]int
	// unchecked are the acknowledged orders that nobody has looked for in MySQL yet.
	unchecked  []int64
	won        int
	complaints []string
}

func newJournal() *journal {
	return &journal{sales: map[int64]saleFacts{}, codes: map[fault.Code]int{}}
}

func (j *journal) locked(work func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	work()
}

func (j *journal) write(who buyer, heard word, orderID int64) {
	j.locked(func() {
		j.answers = append(j.answers, answer{buyer: who, order: orderID, fault: j.fault, word: heard})
		if heard == ordered {
			j.unchecked = append(j.unchecked, orderID)
		}
	})
}

func (j *journal) count(code fault.Code) {
	j.locked(func() { j.codes[cmp.Or(code, "success")]++ })
}

// complain notes something that no healthy stack does, whatever MySQL ends up with.
func (j *journal) complain(format string, args ...any) {
	j.locked(func() {
		if len(j.complaints) < maxExamples {
			j.complaints = append(j.complaints, fmt.Sprintf("fault %d: ", j.fault+1)+fmt.Sprintf(format, args...))
		}
	})
}

func (j *journal) takeUnchecked() (orders []int64) {
	j.locked(func() { orders, j.unchecked = j.unchecked, nil })
	return orders
}

func (j *journal) wins() (count int) {
	j.locked(func() { count = j.won })
	return count
}
