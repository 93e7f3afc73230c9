package inventory

import "sync"

// PerStream keeps one value for each stream, and makes it when it is first asked for. Streams can appear at any time,
// because an API with other settings may register one.
type PerStream[T any] struct {
	newValue func(Stream) *T

	mu     sync.RWMutex
	values map[Stream]*T
}

// NewPerStream makes an empty PerStream.
func NewPerStream[T any](newValue func(Stream) *T) *PerStream[T] {
	return &PerStream[T]{newValue: newValue, values: map[Stream]*T{}}
}

// Of returns a stream's value.
func (p *PerStream[T]) Of(stream Stream) *T {
	p.mu.RLock()
	value := p.values[stream]
	p.mu.RUnlock()
	if value != nil {
		return value
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.values[stream] == nil {
		p.values[stream] = p.newValue(stream)
	}
	return p.values[stream]
}
