package stafflog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"snapup/internal/account"
)

const maxDetailLength = 2000

var (
	secretName = regexp.MustCompile(`(?i)code|password|secret|token|key`)
	// phoneInText matches only a whole run of digits, so that it never finds a phone number inside an order id.
	phoneInText = regexp.MustCompile(`\b(?:(?:00)?86[ -]?)?1\d\d[ -]?\d{4}[ -]?\d{4}\b`)
)

// Detail formats a request's query and body as name=value pairs, with secrets removed and phone numbers masked.
func Detail(query url.Values, body any) string {
	fields := map[string]any{}
	if encoded, err := json.Marshal(body); err == nil && bytes.HasPrefix(encoded, []byte("{")) {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		_ = decoder.Decode(&fields) // it was encoded just above
	}
	canBeCleared := pointerFields(body)
	for name := range query {
		fields[url.QueryEscape(name)] = query.Get(name)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if value := fields[name]; value != nil && (value != "" || canBeCleared[name]) {
			pairs = append(pairs, name+"="+redact(name, value))
		}
	}
	detail := []rune(strings.Join(pairs, " "))
	return string(detail[:min(len(detail), maxDetailLength)])
}

// pointerFields names a body's fields that are pointers. In these an empty text was sent on purpose, to clear a value.
func pointerFields(body any) map[string]bool {
	names := map[string]bool{}
	if value := reflect.Indirect(reflect.ValueOf(body)); value.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(value.Type()) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names[name] = field.Type.Kind() == reflect.Pointer
		}
	}
	return names
}

func redact(name string, value any) string {
	text, isText := value.(string)
	switch {
	case secretName.MatchString(name):
		return "***"
	case strings.EqualFold(name, "phone"):
		return maskPhone(text)
	case isText:
		return fmt.Sprintf("%q", phoneInText.ReplaceAllStringFunc(text, maskPhone))
	}
	if nested, isObject := value.(map[string]any); isObject {
		return "{" + Detail(nil, nested) + "}"
	}
	return fmt.Sprint(value)
}

func maskPhone(typed string) string {
	phone, err := account.NormalizePhone("phone", typed)
	if err != nil {
		return "***"
	}
	return account.MaskPhone(phone)
}
