package standin

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

// object is a JSON object.
type object = map[string]any

// encode gives the JSON of a value that is made of maps, lists, texts and numbers, which cannot fail.
func encode(value any) []byte { return must(json.Marshal(value)) }

// must is for calls that fail only if this package has a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func jsonHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }

// firstValues keeps the first value of each name.
func firstValues(form url.Values) map[string]string {
	fields := make(map[string]string, len(form))
	for name := range form {
		fields[name] = form.Get(name)
	}
	return fields
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

// isPlainText reports whether a text is not empty, fits, and has no character of four bytes.
func isPlainText(text string, maxBytes int) bool {
	return text != "" && len(text) <= maxBytes && !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF })
}
