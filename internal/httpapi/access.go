package httpapi

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"snapup/internal/account"
	"snapup/internal/account/apikey"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// Access says who may call a route.
type Access int

// The levels of access, each narrower than the one before.
const (
	Anyone Access = iota
	LoggedIn
	// AtCounter is StaffOnly that admits cashiers too.
	AtCounter
	// StaffOnly admits admins and merchants. It is the feature's job to check that a shop is the merchant's own.
	StaffOnly
	AdminOnly
)

var accessNotes = map[Access]string{
	Anyone:    "Needs no login.",
	LoggedIn:  "Needs a login.",
	AtCounter: "For admins, and for merchants and cashiers within their own shops.",
	StaffOnly: "For admins, and for merchants within their own shops.",
	AdminOnly: "For admins.",
}

// rolesAdmitted has the levels that are for staff.
var rolesAdmitted = map[Access][]account.Role{
	AtCounter: {account.Admin, account.Merchant, account.Cashier},
	StaffOnly: {account.Admin, account.Merchant},
	AdminOnly: {account.Admin},
}

var errRememberedLogin = fault.New(fault.Forbidden, "保持 30 天的登录不带管理权限，请不选“保持登录”重新登录",
	"A remembered login carries no staff role; log in again without remember")

// caller is who sent a request.
type caller struct {
	token string
	// userID is 0 on a public route if the token is missing or not valid. For an API key it is the key's own.
	userID ident.User
	// staff is set on the staff's routes.
	staff account.Staff
}

// call is what a typed handler knows of its request beyond the input.
type call struct {
	caller
	request      *http.Request
	answerHeader http.Header
	// key is the request's idempotency key, or "".
	key string
	// action is set if the call belongs in the staff log.
	action *action
	// readBack is those of Route.readBack that the body had.
	readBack jsonObject
}

type callKey struct{}

// callOf returns the call that a typed handler's context belongs to.
func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// forbidCaching is for an answer with personal data.
func (c *call) forbidCaching() { c.answerHeader.Set("Cache-Control", "no-store") }

// isHead reports whether the client asked only for the headers. Such a call must not change anything.
func (c *call) isHead() bool { return c.request.Method == http.MethodHead }

// authorize finds out who holds token, and fails unless the route admits them. It also renews the login.
// With the code forbidden it still returns the caller, so that the attempt can go in the staff log.
func (s *Server) authorize(ctx context.Context, route *Route, token string) (caller, error) {
	access := route.Access
	if route.isForStaff() && account.IsAPIKey(token) {
		return s.authorizeKey(route.Scope, token)
	}
	userID, err := s.Sessions.UserID(token)
	who := caller{token: token, userID: userID}
	if access == Anyone {
		return who, nil
	}
	if err != nil || access == LoggedIn {
		return who, err
	}
	if account.IsRemembered(token) {
		return who, errRememberedLogin
	}
	staff, err := s.Roles.Of(ctx, userID)
	if err != nil {
		return who, err
	}
	who.staff = staff
	if slices.Contains(rolesAdmitted[access], staff.Role) {
		return who, nil
	}
	return who, fault.ErrForbidden
}

func (s *Server) authorizeKey(needed apikey.Scope, text string) (caller, error) {
	key, err := s.KeyChecker.Admit(text)
	if err != nil {
		return caller{}, err
	}
	who := caller{userID: key.Staff().ID, staff: key.Staff()}
	switch {
	case needed == "":
		return who, fault.New(fault.Forbidden, "该接口不接受 API 密钥", "This route takes no API key")
	case !slices.Contains(key.Scopes, needed):
		return who, fault.New(fault.Forbidden, "该密钥没有 %s 权限", "The key lacks the scope %s", needed)
	}
	return who, nil
}

// tokenIn reads an Authorization header, which holds the token either bare or after "Bearer ".
func tokenIn(authorization string) string {
	if scheme, token, found := strings.Cut(authorization, " "); found && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return authorization
}
