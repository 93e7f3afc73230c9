// Package fault is the one error type that is safe to show to a caller.
package fault

import (
	"errors"
	"fmt"
)

// Error is a refusal: a stable code, and its message in both languages.
type Error struct {
	Code    Code
	Chinese string
	English string
	// Data goes out as the envelope's data.
	Data any
}

// New makes a refusal. The arguments fill the verbs of both messages.
func New(code Code, chinese, english string, args ...any) *Error {
	return &Error{Code: code, Chinese: fmt.Sprintf(chinese, args...), English: fmt.Sprintf(english, args...)}
}

// Field refuses the value of one input field, named as the caller spelled it.
func Field(field, chinese, english string, args ...any) *Error {
	cause := New(Invalid, chinese, english, args...)
	return New(Invalid, "%[1]s：%[2]s", "%[1]s: %[3]s", field, cause.Chinese, cause.English)
}

func (e *Error) Error() string { return e.English }

// WithData returns a copy that carries data.
func (e *Error) WithData(data any) *Error {
	with := *e
	with.Data = data
	return &with
}

// CodeOf returns the code of the refusal in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// Refusals that every feature shares.
var (
	ErrBusy         = New(Busy, "系统繁忙，请稍后再试", "The service is busy; try again shortly")
	ErrUnauthorized = New(Unauthorized, "请先登录", "Log in first")
	ErrForbidden    = New(Forbidden, "没有权限", "Your account may not do this")
)
