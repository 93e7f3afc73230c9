package shop

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// gram is a run of up to three characters in a name. Names are indexed by grams because Chinese has no spaces between
// words.
type gram [3]rune

// gramsOf returns the empty gram and every run of one to three characters.
func gramsOf(text string) []gram {
	letters := []rune(text)
	grams := []gram{{}}
	for start := range letters {
		var g gram
		for i := 0; i < len(g) && start+i < len(letters); i++ {
			g[i] = letters[start+i]
			grams = append(grams, g)
		}
	}
	return grams
}

// fold normalises text for searching: it ignores letter case, full-width forms, Latin accents and extra spaces.
func fold(text string) string {
	plain := strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(plain))), " ")
}

// named returns a page of the shops whose names contain part, sorted by id. It examines only the shops that have the
// rarest of the grams in part.
func (d *directory) named(part string, offset, count int) []int64 {
	part = fold(part)
	d.mu.RLock()
	defer d.mu.RUnlock()
	var rarest []slot
	for i, g := range gramsOf(part) {
		if list := d.byGram[g]; i == 0 || len(list) < len(rarest) {
			rarest = list
		}
	}
	if utf8.RuneCountInString(part) <= len(gram{}) {
		return d.page(rarest, offset, count, nil)
	}
	return d.page(rarest, offset, count, func(shop *listing) bool { return strings.Contains(shop.Name, part) })
}

// namedAmong is like named, but searches only the shops with these ids.
func (d *directory) namedAmong(ids []int64, part string, offset, count int) []int64 {
	part = fold(part)
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.page(d.slotsOf(slices.Sorted(slices.Values(ids))), offset, count,
		func(shop *listing) bool { return strings.Contains(shop.Name, part) })
}

func (d *directory) slotsOf(ids []int64) (list []slot) {
	for _, id := range ids {
		if at, known := d.slots[id]; known && d.listings[at].ID != 0 {
			list = append(list, at)
		}
	}
	return list
}
