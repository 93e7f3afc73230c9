package httpapi

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"snapup/internal/platform/fault"
)

// huma refuses a malformed request before any handler runs. Replacing these two globals is the only way to put that
// refusal in the API's envelope.
func init() {
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		return malformed(false, status, message, causes)
	}
	huma.NewErrorWithContext = func(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
		return malformed(wantsEnglish(ctx.Header("Accept-Language")), status, message, causes)
	}
}

// chineseCauses pairs the opening words of huma's messages with their translations. A translation that ends in a
// colon is followed by the rest of the message.
var chineseCauses = [][2]string{
	{"expected integer", "必须是整数"}, {"invalid integer", "必须是整数"},
	{"expected number", "必须是范围内的数字"}, {"invalid float", "必须是数字"},
	{"expected boolean", "必须是 true 或 false"}, {"invalid boolean", "必须是 true 或 false"},
	{"expected string", "必须是字符串"}, {"expected array", "必须是数组"}, {"expected object", "必须是 JSON 对象"},
	{"expected value to be one of", "必须是以下之一："}, {"expected required property", "缺少字段："},
	{"required", "不能为空"}, {"request body is required", "不能为空"},
}

func malformed(english bool, status int, message string, causes []error) *refusal {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return newRefusal(fault.New(fault.TooLarge, "请求过大（%s）", "%s", message), english)
	case http.StatusInternalServerError:
		return newRefusal(errInternal, english)
	}
	field := "body"
	if len(causes) > 0 {
		field, message = fieldAndCause(causes[0])
	}
	chinese := "格式错误（" + message + "）"
	for _, pair := range chineseCauses {
		if rest, found := strings.CutPrefix(message, pair[0]); found {
			chinese = pair[1]
			if strings.HasSuffix(chinese, "：") {
				chinese += strings.TrimSpace(strings.TrimSuffix(rest, " to be present"))
			}
			break
		}
	}
	answer := newRefusal(fault.Field(field, "%[1]s", "%[2]s", chinese, message), english)
	answer.status = http.StatusBadRequest
	return answer
}

// overflow matches the decoder's message about a number that does not fit its field. huma's validation lets that one
// case through, and keeps only the text of the decoder's error.
var overflow = regexp.MustCompile(`^json: cannot unmarshal number \S+ into Go struct field \S*?(\w+) of type`)

func fieldAndCause(err error) (field, cause string) {
	detail, ok := errors.AsType[*huma.ErrorDetail](err)
	if !ok {
		return "body", err.Error()
	}
	if match := overflow.FindStringSubmatch(detail.Message); match != nil {
		return match[1], "expected integer of at most 64 bits, written without an exponent"
	}
	if _, name, nested := strings.Cut(detail.Location, "."); nested {
		return name, detail.Message
	}
	return detail.Location, detail.Message
}
