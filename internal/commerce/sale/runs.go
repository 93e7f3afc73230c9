package sale

import "iter"

// runs yields each stretch of neighbours that share a key.
func runs[T any](items []T, key func(T) int64) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for start, end := 0, 1; start < len(items); end++ {
			if end == len(items) || key(items[end]) != key(items[start]) {
				if !yield(items[start:end]) {
					return
				}
				start = end
			}
		}
	}
}
