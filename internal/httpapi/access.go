package httpapi

import (
	"context"
	"net/http"
	"net/netip"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// Access says who may call a route.
type Access int

// The levels of access.
const (
	Anyone Access = iota
	LoggedIn
	// StaffOnly admits admins and merchants. The feature checks that the shop is the merchant's.
	StaffOnly
	AdminOnly
)

var accessNotes = map[Access]string{
	LoggedIn:  "Needs a login.",
	StaffOnly: "For admins, and for merchants within their own shops.",
	AdminOnly: "For admins.",
}

// call is what a typed handler knows of its request beyond the input.
type call struct {
	request *http.Request
	token   string
	// userID is 0 on a public route without a valid token.
	userID ident.User
	// staff is set on StaffOnly and AdminOnly routes.
	staff account.Staff
	// action is set if the call belongs in the staff log.
	action *action
}

type callKey struct{}

func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

func (s *Server) identify(ctx context.Context, r *http.Request, access Access) (*call, error) {
	c := &call{request: r, token: tokenIn(r.Header.Get("Authorization"))}
	var err error
	c.userID, err = s.Sessions.UserID(c.token)
	if access == Anyone {
		return c, nil
	}
	if err != nil || access == LoggedIn {
		return c, err
	}
	if c.staff, err = s.Roles.Of(ctx, c.userID); err != nil {
		return nil, err
	}
	if c.staff.Role == account.Admin || (c.staff.Role == account.Merchant && access == StaffOnly) {
		return c, nil
	}
	return c, fault.ErrForbidden
}

func tokenIn(authorization string) string {
	if scheme, token, found := strings.Cut(authorization, " "); found && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return authorization
}

// clientAddr is the caller's address, as far as trusted proxies vouch for it.
// It is invalid when a trusted proxy forwarded none.
func (s *Server) clientAddr(ctx context.Context) netip.Addr {
	return s.clientAddrOf(callOf(ctx).request)
}

func (s *Server) clientAddrOf(r *http.Request) netip.Addr {
	var addr netip.Addr
	s.clientIP(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		addr = middleware.GetClientIPAddr(r.Context())
	})).ServeHTTP(nil, r)
	return addr
}

func clientIPMiddleware(trusted []netip.Prefix) func(http.Handler) http.Handler {
	if len(trusted) == 0 {
		return middleware.ClientIPFromRemoteAddr
	}
	prefixes := make([]string, len(trusted))
	for i, prefix := range trusted {
		prefixes[i] = prefix.String()
	}
	return middleware.ClientIPFromXFF(prefixes...)
}
