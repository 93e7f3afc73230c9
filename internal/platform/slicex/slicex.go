// Package slicex has the helpers for slices that the standard library lacks.
package slicex

import "iter"

// Runs yields each stretch of neighbouring items that have the same key, with that key.
// The stretches are parts of items, not copies.
func Runs[T any, K comparable](items []T, keyOf func(T) K) iter.Seq2[K, []T] {
	return func(yield func(K, []T) bool) {
		for start := 0; start < len(items); {
			key, end := keyOf(items[start]), start+1
			for end < len(items) && keyOf(items[end]) == key {
				end++
			}
			if !yield(key, items[start:end]) {
				return
			}
			start = end
		}
	}
}

// Map returns the result of convert for each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Keys returns the different keys of the items, in the order in which they first appear.
func Keys[T any, K comparable](items []T, keyOf func(T) K) []K {
	var keys []K
	seen := map[K]bool{}
	for key := range Runs(items, keyOf) {
		if !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}
