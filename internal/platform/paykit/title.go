package paykit

import (
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	// reserved are the characters that Alipay forbids in a title, and those that would break a row of a bill.
	reserved = "/=&,\"`\\<>%+"
	// untitled stands for a title of which nothing is left. It means "voucher".
	untitled = "代金券"
	// lastThreeByteRune ends the part of Unicode that the providers take. Most emoji lie beyond it.
	lastThreeByteRune = 0xFFFF
)

// Title makes a text fit to be shown by a provider, in at most so many bytes. Reserved characters become their
// full-width forms, and those that a provider cannot store are left out.
func Title(text string, maxBytes int) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case strings.ContainsRune(reserved, r):
			return width.LookupRune(r).Wide()
		case unicode.IsSpace(r):
			return ' '
		case r > lastThreeByteRune, !unicode.IsGraphic(r), unicode.Is(unicode.Variation_Selector, r):
			return -1
		}
		return r
	}, text)
	text = strings.Join(strings.Fields(text), " ")
	text = strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
	return cmp.Or(strings.TrimSpace(text), untitled)
}
