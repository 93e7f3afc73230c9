package blog

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"pgregory.net/rapid"
)

// onScreen is what a browser shows of markup set as innerHTML. Any element but <br> fails the test.
func onScreen(t rapid.TB, markup string) string {
	nodes, err := html.ParseFragment(strings.NewReader(markup), &html.Node{
		Type: html.ElementNode, Data: "div", DataAtom: atom.Div,
	})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, node := range nodes {
		switch {
		case node.Type == html.TextNode:
			text.WriteString(node.Data)
		case node.DataAtom == atom.Br && len(node.Attr) == 0:
			text.WriteString("\n")
		default:
			t.Fatalf("%q makes the node %q", markup, node.Data)
		}
	}
	return text.String()
}

func TestTextIsInertAndReadsAsTyped(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"<", ">", "&", "/", "!--", "?", "#", ";", " ", "\n", `"`, "'", "x3c", "60", "lt", "amp", "copy", "br", "script",
		"img onerror=", "好", "🍜",
	})
	rapid.Check(t, func(t *rapid.T) {
		typed := strings.Join(rapid.SliceOf(pieces).Draw(t, "typed"), "")
		title := safeTitle(typed)
		if onScreen(t, title) != title || strings.ReplaceAll(title, wordJoiner, "") != typed {
			t.Fatalf("the title %q does not read as typed both as HTML and as text", title)
		}
		if shown := onScreen(t, bodyHTML.Replace(typed)); shown != typed {
			t.Fatalf("the body reads %q", shown)
		}
	})
}

func TestHarmlessTitlesAreUntouched(t *testing.T) {
	for _, typed := range []string{"a < b & c", "R&D", "人均<50 🍜", `"it's" <3`, "1>0"} {
		if title := safeTitle(typed); title != typed {
			t.Errorf("%q became %q", typed, title)
		}
	}
}
