package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"snapup/internal/account"
	"snapup/internal/account/stafflog"
)

const (
	defaultMaxBodyBytes = 64 << 10
	handlerTimeout      = 10 * time.Second
)

// Route describes one operation.
type Route struct {
	Method, Path string
	Access       Access
	Summary      string
	// MaxBodyBytes, Timeout and AtOnce have defaults that suit small JSON calls.
	MaxBodyBytes int64
	Timeout      time.Duration
	AtOnce       int64
	// Logged puts a GET in the staff log, which has every other call of a staff route anyway.
	Logged bool
}

func newRoute(methodAndPath string, access Access, summary string) Route {
	method, path, _ := strings.Cut(methodAndPath, " ")
	return Route{
		Method: method, Path: path, Access: access, Summary: summary,
		MaxBodyBytes: defaultMaxBodyBytes, Timeout: handlerTimeout, AtOnce: defaultAtOnce,
	}
}

func (r Route) waitingOutside() Route {
	r.AtOnce = atOnceWaitingOutside
	return r
}

// none is the input of a route that takes nothing, or the data of one that returns nothing.
type none struct{}

// byID is the input of a route that takes only the id in its path.
type byID struct {
	ID int64 `path:"id"`
}

// paged is embedded in the input of a list.
type paged struct {
	Current int `query:"current" doc:"Page number, from 1."`
}

type reply[T any] struct{ Body envelope[T] }

// handle adds a typed route. Its result goes out as the envelope's data, and its error as a refusal.
func handle[In, Out any](s *Server, route Route, do func(ctx context.Context, in *In) (Out, error)) {
	handleRaw(s, route, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := do(ctx, in)
		return &reply[Out]{succeed(out)}, err
	})
}

// handleRaw adds a typed route whose result is huma's own output type: a file or a stream, not an envelope.
func handleRaw[In, Out any](s *Server, route Route, do func(ctx context.Context, in *In) (*Out, error)) {
	operation, limits := s.describe(route), s.newLimits(route)
	operation.Middlewares = huma.Middlewares{s.admit(route, limits)}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		c := callOf(ctx)
		if err := limits.enter(ctx, c.userID); err != nil {
			c.action = nil // logging it would be the very load that was turned away
			return nil, s.refusalOf(c.request, err)
		}
		defer limits.leave()
		if err := s.beginAction(ctx, c, in); err != nil {
			return nil, s.refusalOf(c.request, err)
		}
		out, err := do(ctx, in)
		if err != nil {
			answer := s.refusalOf(c.request, err)
			c.action.end(answer.Code, nil)
			return nil, answer
		}
		c.action.end(stafflog.OK, out)
		return out, nil
	})
}

func (s *Server) describe(route Route) huma.Operation {
	s.routes = append(s.routes, route)
	operation := huma.Operation{
		OperationID:   huma.GenerateOperationID(route.Method, route.Path, none{}),
		Method:        route.Method,
		Path:          route.Path,
		Summary:       route.Summary,
		Description:   accessNotes[route.Access],
		Tags:          []string{strings.Split(route.Path, "/")[1]},
		DefaultStatus: http.StatusOK,
		MaxBodyBytes:  route.MaxBodyBytes,
	}
	if route.Access != Anyone {
		operation.Security = []map[string][]string{{tokenScheme: {}}}
	}
	return operation
}

// admit checks access before the body is read, and gives the handler its caller and deadline.
func (s *Server) admit(route Route, limits routeLimits) func(huma.Context, func(huma.Context)) {
	return func(hctx huma.Context, next func(huma.Context)) {
		r, w := humachi.Unwrap(hctx)
		ctx, cancel := context.WithTimeout(r.Context(), route.Timeout)
		defer cancel()
		call, err := s.identify(ctx, r, route.Access)
		if call != nil && call.staff.ID != 0 && call.staff.Role != account.Shopper && (route.Method != http.MethodGet || route.Logged) {
			call.action = newAction(call, err)
			defer s.logAction(ctx, call)
		}
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		if share := bodyShare(route, r.ContentLength); share > 0 {
			if err := limits.bodies.Acquire(ctx, share); err != nil {
				call.action = nil
				s.refuse(w, r, err)
				return
			}
			defer limits.bodies.Release(share)
		}
		if mediaType := r.Header.Get("Content-Type"); !strings.HasPrefix(mediaType, "multipart/") {
			r.Header.Set("Content-Type", "application/json") // curl -d calls JSON a form
		}
		w.Header()["X-Content-Type-Options"] = noSniff
		next(huma.WithContext(hctx, context.WithValue(ctx, callKey{}, call)))
	}
}

// succeed leaves out data that is none or a nil pointer, and sends a nil slice as [].
func succeed[T any](data T) envelope[T] {
	switch value := reflect.ValueOf(&data).Elem(); {
	case value.Type() == reflect.TypeFor[none](), value.Kind() == reflect.Pointer && value.IsNil():
		return envelope[T]{Success: true}
	case value.Kind() == reflect.Slice && value.IsNil():
		value.Set(reflect.MakeSlice(value.Type(), 0, 0))
	}
	return envelope[T]{Success: true, Data: &data}
}
