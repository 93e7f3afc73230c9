package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/account/stafflog"
	"snapup/internal/platform/challenge"
	"snapup/internal/platform/fault"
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
	// Scope is set on a staff route that API keys may call.
	Scope apikey.Scope
	// Repeat is set on every route that changes something.
	Repeat Repeat
	// MaxBodyBytes, Timeout and AtOnce have defaults that suit small JSON calls.
	MaxBodyBytes int64
	Timeout      time.Duration
	AtOnce       int64
	// Logged puts the calls of a staff GET route in the staff log. Staff routes with other methods are always
	// logged.
	Logged bool
	// HandlerLooksUpToken is for a hot route with the access level LoggedIn, whose handler looks the token up as part
	// of its own call to Redis and so saves a round trip. A token that is missing or cannot be one is still refused
	// first. The handler must refuse any other token that is not a login, with fault.ErrUnauthorized.
	HandlerLooksUpToken bool

	// handlerKeepsKey is set on a hot write, which must not wait for MySQL and so sees to its idempotency key itself.
	handlerKeepsKey bool
	// extraContent returns what tells two keyed requests apart beyond their typed input.
	extraContent func(*call) (string, error)
	// endsLogin is set on a route without input after which the caller's token no longer works.
	endsLogin bool
	// isPublishing is set on a route that adds something for others to see, which a muted user may not.
	isPublishing bool
	// takesChallenge is set on a route that may need the solution of a challenge.
	takesChallenge bool
	// isRoutine, if set, tells by their input which calls stay out of the staff log.
	isRoutine func(in any) bool
	// readBack names fields that a body may hold although the input type lacks them. See read_back.go.
	readBack []string
}

func newRoute(methodAndPath string, access Access, summary string) Route {
	method, path, _ := strings.Cut(methodAndPath, " ")
	return Route{
		Method: method, Path: path, Access: access, Summary: summary,
		MaxBodyBytes: defaultMaxBodyBytes, Timeout: handlerTimeout, AtOnce: defaultAtOnce,
	}
}

// handlerLooksUpToken returns the route with HandlerLooksUpToken set.
func (r Route) handlerLooksUpToken() Route {
	r.HandlerLooksUpToken = true
	return r
}

// forKeys returns the route with a Scope.
func (r Route) forKeys(scope apikey.Scope) Route {
	r.Scope = scope
	return r
}

// publishing returns the route with isPublishing set.
func (r Route) publishing() Route {
	r.isPublishing = true
	return r
}

// isStaffLogged reports whether the route's calls by staff go in the staff log.
func (r Route) isStaffLogged() bool {
	return r.isForStaff() && (r.Method != http.MethodGet || r.Logged)
}

func (r Route) isForStaff() bool { return r.Access >= AtCounter }

// waitingOutside returns the route with a higher AtOnce, for calls that mostly wait on a client or a provider.
func (r Route) waitingOutside() Route {
	r.AtOnce = atOnceWaitingOutside
	return r
}

// inBatches returns the route with a higher AtOnce, for calls that do their work in batches with others.
func (r Route) inBatches() Route {
	r.AtOnce = atOnceInBatches
	return r
}

// none is the input of a route that takes nothing, or the data of one that returns nothing.
type none struct{}

// byID is the input of a route that takes only the id in its path.
type byID struct {
	ID int64 `path:"id"`
}

// paged is the input of a list that takes only a page number.
type paged struct {
	Current int `query:"current" doc:"Page number, from 1."`
}

type reply[T any] struct{ Body envelope[T] }

// handle adds a typed route. Its result goes out as the envelope's data, and its error as a refusal.
// It returns the limits within which the route's calls run.
func handle[In, Out any](s *Server, route Route, do func(ctx context.Context, in *In) (Out, error)) routeLimits {
	do = withActionBegun(s, do)
	if route.isPublishing {
		do = unlessMuted(s, do)
	}
	return register(s, route, func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := actOnce(ctx, s, route, in, do)
		return &reply[Out]{succeed(out)}, err
	})
}

// handleRaw adds a typed route whose result is one of huma's own output types, such as a stream, and is not wrapped
// in an envelope. Such a result cannot be kept for a repeat, so the route must not be a write.
func handleRaw[In, Out any](s *Server, route Route, do func(ctx context.Context, in *In) (*Out, error)) {
	if route.IsWrite() {
		panic(route.Path + ": a write must be added with handle")
	}
	register(s, route, withActionBegun(s, do))
}

// register gives huma a handler that runs within the route's limits, and whose error becomes a refusal.
func register[In, Out any](s *Server, route Route, do func(ctx context.Context, in *In) (*Out, error)) routeLimits {
	operation := s.describe(route)
	limits := s.newLimits(route)
	operation.Middlewares = huma.Middlewares{
		counting(s.countsOf(route)), s.admit(route, limits, shapeOf(route, reflect.TypeFor[In]())),
	}
	huma.Register(s.api, operation, func(ctx context.Context, in *In) (*Out, error) {
		c := callOf(ctx)
		if err := limits.acquire(ctx, c.userID); err != nil {
			// The call is not logged, because writing the entry would add to the load that it was refused for.
			c.action = nil
			return nil, s.refusalOf(c.request, err)
		}
		defer limits.release()
		defer discardForm(c.request)
		if route.isRoutine != nil && route.isRoutine(in) {
			c.action = nil
		}
		c.action.describe(c.request, in)
		out, err := do(ctx, in)
		if err != nil {
			answer := s.refusalOf(c.request, err)
			c.action.end(answer.Code, nil)
			return nil, answer
		}
		c.action.end(stafflog.OK, out)
		return out, nil
	})
	return limits
}

// describe records the route, and returns its entry for the API reference.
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
	if route.Scope != "" {
		operation.Description += " Also for API keys with the scope `" + route.Scope + "`."
	}
	if route.takesChallenge {
		operation.Parameters = append(operation.Parameters, &huma.Param{
			Name: challenge.Header, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
			Description: "Where a challenge is demanded: its solution, as ALTCHA's payload in base64.",
		})
	}
	describeRetries(route, &operation)
	return operation
}

// admit runs before huma reads the input. It checks access, waits until there is memory for the body, checks the
// input's names, and gives the handler its call and its deadline.
func (s *Server) admit(route Route, limits routeLimits, shape inputShape) func(huma.Context, func(huma.Context)) {
	return func(hctx huma.Context, next func(huma.Context)) {
		r, w := humachi.Unwrap(hctx)
		ctx, cancel := context.WithTimeout(r.Context(), route.Timeout)
		defer cancel()
		who, err := s.authorize(ctx, &route, tokenIn(r.Header.Get("Authorization")))
		key, keyErr := keyIn(route, r)
		call := &call{caller: who, request: r, answerHeader: w.Header(), key: key}
		if route.endsLogin && key != "" && errors.Is(err, fault.ErrUnauthorized) {
			err = s.admitEndedLogin(ctx, route, limits, call)
		}
		if route.isStaffLogged() && who.staff.ID != 0 && who.staff.Role != account.Shopper {
			call.action = newAction(call, err)
		}
		defer s.logAction(ctx, call)
		if err := cmp.Or(err, keyErr); err != nil {
			s.refusalOf(r, err).writeTo(hctx)
			return
		}
		if share := bodyShare(route, r.ContentLength); share > 0 {
			if err := limits.bodies.Acquire(ctx, share); err != nil {
				call.action = nil
				s.refusalOf(r, err).writeTo(hctx)
				return
			}
			defer limits.bodies.Release(share)
		}
		call.readBack, err = shape.prepareBody(r, route.MaxBodyBytes)
		if err := cmp.Or(shape.checkQuery(r.URL.RawQuery), err); err != nil {
			answer := s.refusalOf(r, err)
			answer.status = http.StatusBadRequest
			answer.writeTo(hctx)
			return
		}
		if mediaType := r.Header.Get("Content-Type"); !strings.HasPrefix(mediaType, "multipart/") {
			// Any other body is read as JSON whatever its label, because curl -d labels JSON as a form.
			r.Header.Set("Content-Type", "application/json")
		}
		next(huma.WithContext(hctx, context.WithValue(ctx, callKey{}, call)))
	}
}

// succeed wraps data in the envelope. It leaves out data that is none or a nil pointer, and sends a nil slice as [].
func succeed[T any](data T) envelope[T] {
	value := reflect.ValueOf(&data).Elem()
	switch {
	case value.Type() == reflect.TypeFor[none](), value.Kind() == reflect.Pointer && value.IsNil():
		return envelope[T]{Success: true}
	case value.Kind() == reflect.Slice && value.IsNil():
		value.Set(reflect.MakeSlice(value.Type(), 0, 0))
	}
	return envelope[T]{Success: true, Data: &data}
}
