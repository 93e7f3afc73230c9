package httpapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"snapup/internal/fault"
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
	if r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable {
		return http.Header{"Retry-After": {"1"}}
	}
	return nil
}

// Header values are shared, which saves the hot routes an allocation each.
var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
)

var errInternal = fault.New(fault.Internal, "服务器异常", "The server failed")

// writeJSON sends an encoded envelope with status 200.
func writeJSON(w http.ResponseWriter, body []byte) {
	w.Header()["Content-Type"] = jsonType
	_, _ = w.Write(body) // a client that has gone needs no answer
}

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
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r)
}

// refusalOf is the one place where an error becomes an answer. What is not a fault stays in the log.
func (s *Server) refusalOf(r *http.Request, err error) *refusal {
	cause, known := errors.AsType[*fault.Error](err)
	if !known {
		cause = errInternal
		if isOutage(err) {
			cause = outageRefusal(r)
		}
	}
	answer := newRefusal(cause, wantsEnglish(r.Header.Get("Accept-Language")))
	if answer.status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.outageLog.Error().Err(err).Str("route", r.Method+" "+r.Pattern).Msg("request failed")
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

// encodeRefusal returns the body of a refusal, by whether English is wanted.
func encodeRefusal(cause *fault.Error) map[bool][]byte {
	chinese, _ := json.Marshal(newRefusal(cause, false))
	english, _ := json.Marshal(newRefusal(cause, true))
	return map[bool][]byte{false: chinese, true: english}
}
