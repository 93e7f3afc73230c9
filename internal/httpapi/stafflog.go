package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"snapup/internal/account/stafflog"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/fault"
)

const logTimeout = 2 * time.Second

func (s *Server) staffLogRoutes() {
	handle(s, newRoute("GET /admin/log", StaffOnly, "List what staff did, newest first; a merchant sees their own actions"),
		func(ctx context.Context, in *paged) ([]stafflog.Entry, error) {
			return s.StaffLog.List(ctx, callOf(ctx).staff, in.Current)
		})
}

// action is a call's entry in the staff log. It is nil for a call that needs none.
type action struct{ stafflog.Entry }

// newAction has the result of a call that never reaches its handler: it was turned away, or malformed.
func newAction(c *call, turnedAway error) *action {
	return &action{stafflog.Entry{
		UserID: c.userID, Action: c.request.Method + " " + strings.ToValidUTF8(c.request.URL.Path, "?"),
		Result: cmp.Or(fault.CodeOf(turnedAway), fault.Invalid),
	}}
}

// beginAction writes the entry before the handler runs, so that nothing is done that the log does not have.
func (s *Server) beginAction(ctx context.Context, c *call, in any) error {
	if c.action == nil {
		return nil
	}
	var body any
	if field := reflect.ValueOf(in).Elem().FieldByName("Body"); field.IsValid() {
		body = field.Interface()
	}
	c.action.Detail, c.action.Result = stafflog.Detail(c.request.URL.Query(), body), stafflog.Unknown
	if err := s.StaffLog.Save(ctx, &c.action.Entry); err != nil {
		c.action.Result = fault.Busy
		return fmt.Errorf("%w: writing the staff log: %w", fault.ErrBusy, err)
	}
	return nil
}

func (a *action) end(result fault.Code, out any) {
	if a == nil {
		return
	}
	a.Result = result
	switch answer := out.(type) {
	case *reply[int64]:
		a.Subject = strconv.FormatInt(*answer.Body.Data, 10)
	case *reply[order.Record]:
		a.Subject = strconv.FormatInt(answer.Body.Data.ID, 10)
	}
}

// logAction records the result even if the caller has hung up.
func (s *Server) logAction(ctx context.Context, c *call) {
	a := c.action
	if a == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), logTimeout)
	defer cancel()
	if err := s.StaffLog.Save(ctx, &a.Entry); err != nil {
		s.outageLog.Error().Err(err).Int64("user", int64(a.UserID)).Str("action", a.Action).Str("result", string(a.Result)).
			Msg("the staff log lacks this result")
	}
}
