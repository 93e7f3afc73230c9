package slicex

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRunsAndKeysCoverTheItemsInOrder(t *testing.T) {
	tens := func(n int) int { return n / 10 }
	for seed := range 200 {
		items := rapid.SliceOf(rapid.IntRange(0, 39)).Example(seed)
		var keys, joined []int
		for key, run := range Runs(items, tens) {
			if len(run) == 0 || slices.ContainsFunc(run, func(n int) bool { return tens(n) != key }) {
				t.Fatalf("%v: the run %v has the key %d", items, run, key)
			}
			keys = append(keys, key)
			joined = append(joined, run...)
		}
		if !slices.Equal(joined, items) || !slices.Equal(keys, slices.Compact(Map(items, tens))) {
			t.Fatalf("%v: the runs have the keys %v and the items %v", items, keys, joined)
		}
		want := slices.Compact(slices.Sorted(slices.Values(keys)))
		slices.SortFunc(want, func(a, b int) int { return slices.Index(keys, a) - slices.Index(keys, b) })
		if got := Keys(items, tens); !slices.Equal(got, want) {
			t.Fatalf("%v: got the keys %v, want %v", items, got, want)
		}
	}
}
