package httpapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"snapup/internal/platform/fault"
)

// envelope is the course's wrapper around every successful answer.
type envelope[T any] struct {
	Success bool `json:"success"`
	Data    *T   `json:"data,omitempty"`
}

// refusal is the envelope of every other answer.
type refusal struct {
	Success  bool       `json:"success"`
	Code     fault.Code `json:"code"`
	ErrorMsg string     `json:"errorMsg" doc:"Chinese, or English by Accept-Language."`
	Data     any        `json:"data,omitempty"`
	status   int
}

func (r *refusal) Error() string  { return r.ErrorMsg }
func (r *refusal) GetStatus() int { return r.status }

func (r *refusal) GetHeaders() http.Header {
	if r.status != http.StatusTooManyRequests && r.status != http.StatusServiceUnavailable {
		return nil
	}
	seconds, _ := r.Data.(int) // some limits know how long they last
	return http.Header{"Retry-After": {strconv.Itoa(max(seconds, 1))}}
}

const jsonType = "application/json"

var noSniff = []string{"nosniff"}

var errInternal = fault.New(fault.Internal, "服务器异常", "The server failed")

// refuse answers a plain handler's request with err.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	s.refusalOf(r, err).write(w)
}

func refuseAs(status int, cause *fault.Error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer := newRefusal(cause, wantsEnglish(r.Header.Get("Accept-Language")))
		answer.status = status
		answer.write(w)
	}
}

func (r *refusal) write(w http.ResponseWriter) {
	for name, values := range r.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r)
}

func (s *Server) refusalOf(r *http.Request, err error) *refusal {
	return s.refusalFor(err, r.Method, r.Pattern, r.Header.Get("Accept-Language"))
}

// refusalFor is the one place where an error becomes an answer. What is not a fault stays in the log.
func (s *Server) refusalFor(err error, method, path, acceptLanguage string) *refusal {
	if answer, made := errors.AsType[*refusal](err); made {
		return answer
	}
	cause, known := errors.AsType[*fault.Error](err)
	if !known {
		cause = errInternal
		if isOutage(err) {
			cause = outageRefusal(method)
		}
	}
	answer := newRefusal(cause, wantsEnglish(acceptLanguage))
	if answer.status >= http.StatusInternalServerError {
		s.outageLog.Error().Err(err).Str("route", method+" "+path).Msg("request failed")
	}
	return answer
}

func newRefusal(cause *fault.Error, english bool) *refusal {
	answer := &refusal{Code: cause.Code, ErrorMsg: cause.Chinese, Data: cause.Data}
	if english {
		answer.ErrorMsg = cause.English
	}
	for _, meaning := range fault.Codes {
		if meaning.Code == cause.Code {
			answer.status = meaning.Status
		}
	}
	return answer
}

// wantsEnglish reports whether English comes before Chinese in an Accept-Language header.
// Clients list languages by falling weight.
func wantsEnglish(acceptLanguage string) bool {
	for tag := range strings.SplitSeq(acceptLanguage, ",") {
		switch language, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(tag)), ";"); {
		case language == "zh" || strings.HasPrefix(language, "zh-"):
			return false
		case language == "en" || strings.HasPrefix(language, "en-"):
			return true
		}
	}
	return false
}

// outageSampler keeps an outage under load from flooding the log.
func outageSampler() zerolog.Sampler { return &zerolog.BurstSampler{Burst: 5, Period: time.Second} }
