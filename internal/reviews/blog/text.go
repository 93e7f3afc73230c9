package blog

import (
	"html"
	"regexp"
	"strings"
)

// wordJoiner has no width and allows no line break.
const wordJoiner = "\u2060"

var (
	markupStart = regexp.MustCompile(`<[A-Za-z/!?]|&#|&[A-Za-z0-9]+;?`)
	courseBreak = regexp.MustCompile(`(?i)<br\s*/?>[ \t]*\n?`)

	unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	bodyHTML  = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", "<br>")
)

// safeTitle returns a title that looks as it was typed, whether a page inserts it as HTML or as plain text. The
// course's pages do both, so HTML escapes would be visible on some of them. Instead, an invisible character is put
// after each < or & that would open a tag or an entity.
func safeTitle(text string) string {
	return markupStart.ReplaceAllStringFunc(text, func(start string) string {
		word := start[0] == '&' && start != "&#" && !strings.HasSuffix(start, ";")
		if word && html.UnescapeString(start) == start { // as in R&D
			return start
		}
		return start[:1] + wordJoiner + start[1:]
	})
}

// courseBodyToText turns the body of a post that the course stored into plain text. A <br> becomes a line break, and
// all other markup stays in the text, where it is later escaped.
func courseBodyToText(body string) string {
	return courseBreak.ReplaceAllString(unixLines.Replace(body), "\n")
}
