package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"snapup/internal/commerce/sale"
	"snapup/internal/platform/httpserver"
)

// hotRoute is a route that a crowd calls. It is answered straight from the connection's buffers,
// without the router or a net/http request.
type hotRoute struct {
	Route
	// prefix is the path up to its id, which comes last if there is one.
	prefix  []byte
	takesID bool
	answer  hotHandler
}

// hotHandler appends the envelope's data to out as JSON, or nothing. It checks access itself.
type hotHandler func(r hotRequest, out []byte) ([]byte, error)

type hotRequest struct {
	conn  *fasthttp.RequestCtx
	id    int64
	token string
}

const (
	successStart = `{"success":true`
	dataStart    = successStart + `,"data":`
)

// soldOut is the answer that most of a crowd gets, so it is encoded once.
var soldOut = map[bool][]byte{false: encode(newRefusal(sale.ErrSoldOut, false)), true: encode(newRefusal(sale.ErrSoldOut, true))}

func encode(answer *refusal) []byte {
	body, _ := json.Marshal(answer) // a refusal's data is a string or a number
	return body
}

// handleHot adds a hot route. Its typed twin describes it in the reference, refuses malformed ids,
// and serves callers within this process.
func handleHot[In, Out any](s *Server, route Route, answer hotHandler) {
	handle(s, route, func(ctx context.Context, in *In) (out Out, err error) {
		r := hotRequest{conn: &fasthttp.RequestCtx{}, token: callOf(ctx).token}
		if path, hasID := any(in).(*byID); hasID {
			r.id = path.ID
		}
		data, err := answer(r, nil)
		if err != nil || data == nil {
			return out, err
		}
		err = json.Unmarshal(data, &out)
		return out, err
	})
	prefix, takesID := strings.CutSuffix(route.Path, "{id}")
	s.hotRoutes = append(s.hotRoutes, hotRoute{route, []byte(prefix), takesID, answer})
}

// ServeHot answers a request if its route is a hot one, and reports whether it did.
func (s *Server) ServeHot(c *fasthttp.RequestCtx) bool {
	path := c.Path()
	if bytes.HasPrefix(path, []byte(apiPrefix+"/")) {
		path = path[len(apiPrefix):]
	}
	for i := range s.hotRoutes {
		route := &s.hotRoutes[i]
		rest, found := bytes.CutPrefix(path, route.prefix)
		if !found || string(c.Method()) != route.Method || route.takesID != (len(rest) > 0) {
			continue
		}
		r := hotRequest{conn: c}
		if route.takesID {
			var err error
			if r.id, err = strconv.ParseInt(string(rest), 10, 64); err != nil {
				continue
			}
		}
		r.token = tokenIn(string(c.Request.Header.Peek("Authorization")))
		s.answerHot(route, r)
		return true
	}
	return false
}

func (s *Server) answerHot(route *hotRoute, r hotRequest) {
	response := &r.conn.Response
	response.Header.SetContentType(jsonType)
	if route.Access == Anyone {
		s.Sessions.Renew(r.token)
	}
	body, err := route.answer(r, append(response.SwapBody(nil)[:0], dataStart...))
	switch {
	case err == nil && len(body) == len(dataStart):
		response.SwapBody(append(body[:len(successStart)], '}'))
	case err == nil:
		response.SwapBody(append(body, '}'))
	case errors.Is(err, sale.ErrSoldOut):
		response.SwapBody(append(body[:0], soldOut[wantsEnglish(r.header("Accept-Language"))]...))
	default:
		answer := s.refusalFor(err, route.Method, route.Path, r.header("Accept-Language"))
		if wait := answer.GetHeaders().Get("Retry-After"); wait != "" {
			response.Header.Set("Retry-After", wait)
		}
		response.SetStatusCode(answer.status)
		response.SetBody(encode(answer))
	}
}

func (r hotRequest) header(name string) string { return string(r.conn.Request.Header.Peek(name)) }

// hotClientAddr is clientAddr for a hot route.
func (s *Server) hotClientAddr(r hotRequest) netip.Addr {
	peer := httpserver.Peer(r.conn)
	if len(s.TrustedProxies) == 0 {
		return peer.Addr()
	}
	forwarded := http.Header{}
	for _, value := range r.conn.Request.Header.PeekAll("X-Forwarded-For") {
		forwarded.Add("X-Forwarded-For", string(value))
	}
	return s.clientAddrOf(&http.Request{RemoteAddr: peer.String(), Header: forwarded})
}
