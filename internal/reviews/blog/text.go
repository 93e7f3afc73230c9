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

// inertTitle returns text that reads as typed both as plain text and as HTML, since the course's pages use a title
// in both ways. Escaping would show on the former, so whatever would open a tag or an entity is split by an invisible character.
func inertTitle(text string) string {
	return markupStart.ReplaceAllStringFunc(text, func(start string) string {
		word := start[0] == '&' && start != "&#" && !strings.HasSuffix(start, ";")
		if word && html.UnescapeString(start) == start { // as in R&D
			return start
		}
		return start[:1] + wordJoiner + start[1:]
	})
}

// fromCourse turns the body of a post that the course stored into text. Markup other than <br> is shown, never obeyed.
func fromCourse(body string) string {
	return courseBreak.ReplaceAllString(unixLines.Replace(body), "\n")
}
