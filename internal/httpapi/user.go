package httpapi

import (
	"context"
	"time"

	"snapup/internal/account"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/challenge"
	"snapup/internal/platform/ident"
)

// codeChallengeLife lets one solution pay for only a few codes, since a phone gets at most one a minute.
const codeChallengeLife = 2 * time.Minute

// byUserID is the input of a route whose path names a user.
type byUserID struct {
	ID ident.User `path:"id"`
}

func (s *Server) userRoutes() {
	s.loginRoutes()
	s.profileRoutes()
	s.checkInRoutes()

	handle(s, newRoute("GET /admin/staff", AdminOnly, "List the admins, merchants and cashiers"),
		func(ctx context.Context, in *paged) ([]account.Member, error) {
			return s.Accounts.Members(ctx, in.Current)
		})

	handle(s, writeRoute("PUT /admin/staff", AdminOnly, setsAgain, "Set a person's role and shops"),
		func(ctx context.Context, in *struct{ Body account.Appointment }) (account.User, error) {
			return s.Accounts.Appoint(ctx, in.Body)
		})
}

func (s *Server) loginRoutes() {
	type byPhone struct {
		Phone string `query:"phone" doc:"A mainland China mobile number, with or without +86, spaces and dashes."`
	}
	handle(s, writeRoute("POST /user/code", Anyone, sendsAnotherCode,
		"Send a login code; only under snapup dev is it also the data").waitingOutside().takingChallenge(),
		func(ctx context.Context, in *byPhone) (*string, error) {
			subject, err := challengeSubjectOf(in.Phone)
			if err == nil && s.Challenges.ChallengeLoginCodes {
				err = s.Challenges.Check(subject, callOf(ctx).request.Header.Get(challenge.Header))
			}
			if err != nil {
				return nil, err
			}
			return s.Accounts.SendCode(ctx, in.Phone, s.limitedAddrs(ctx))
		})
	handle(s, newRoute("GET /user/code/challenge", Anyone, "Get an ALTCHA challenge for a phone's login code"),
		func(_ context.Context, in *byPhone) (challenge.Puzzle, error) {
			subject, err := challengeSubjectOf(in.Phone)
			if err != nil {
				return challenge.Puzzle{}, err
			}
			return s.Challenges.Issue(subject, codeChallengeLife)
		})

	logIn := writeRoute("POST /user/login", Anyone, logsInAgain, "Log in with a code, a password or a ticket, and get a token")
	handle(s, logIn.inBatches(),
		func(ctx context.Context, in *struct{ Body account.Credentials }) (string, error) {
			return s.Accounts.LogIn(ctx, in.Body, s.limitedAddrs(ctx))
		})

	logOut := writeRoute("POST /user/logout", LoggedIn, isRefused, "End this login")
	handle(s, logOut.endingLogin(),
		func(ctx context.Context, _ *none) (none, error) {
			return none{}, s.Sessions.End(ctx, callOf(ctx).userID, callOf(ctx).token)
		})

	handle(s, writeRoute("PUT /user/password", LoggedIn, isRefused,
		"Set or change the password, and end all other logins"),
		func(ctx context.Context, in *struct{ Body account.PasswordChange }) (none, error) {
			return none{}, s.Accounts.SetPassword(ctx, callOf(ctx).userID, callOf(ctx).token, in.Body)
		})
}

func challengeSubjectOf(typedPhone string) (string, error) {
	phone, err := account.NormalizePhone("phone", typedPhone)
	return "code:" + phone, err
}

func (s *Server) profileRoutes() {
	handleHotTyped[none](s, newRoute("GET /user/me", LoggedIn, "Get the caller").handlerLooksUpToken(),
		func(r hotRequest) (account.Me, error) { return s.Accounts.Me(r.token) })

	handle(s, writeRoute("PUT /user/me", LoggedIn, setsAgain, "Edit the caller's profile").publishing(),
		func(ctx context.Context, in *struct{ Body account.ProfileEdit }) (none, error) {
			return none{}, s.Accounts.EditProfile(ctx, callOf(ctx).userID, callOf(ctx).token, in.Body)
		})

	handle(s, newRoute("GET /user/{id}", LoggedIn, "Get a user's name and picture; no data if there is no such user"),
		func(ctx context.Context, in *byUserID) (*account.User, error) { return s.Accounts.User(ctx, in.ID) })

	handle(s, newRoute("GET /user/info/{id}", LoggedIn,
		"Get a user's profile and fan counts; no data if there are none yet"),
		func(ctx context.Context, in *byUserID) (*account.Info, error) {
			return s.Accounts.Info(ctx, callOf(ctx).userID, in.ID)
		})
}

func (s *Server) checkInRoutes() {
	handle(s, writeRoute("POST /user/sign", LoggedIn, isHarmless, "Check in for today"),
		func(ctx context.Context, _ *none) (none, error) {
			return none{}, s.CheckIns.CheckIn(ctx, callOf(ctx).userID, calendar.Now())
		})

	handle(s, newRoute("GET /user/sign/count", LoggedIn,
		"Count the unbroken check-ins that end today, within this month"),
		func(ctx context.Context, _ *none) (int, error) {
			return s.CheckIns.Streak(ctx, callOf(ctx).userID, calendar.Now())
		})

	handle(s, newRoute("GET /user/sign/days", LoggedIn, "List the days of this month with a check-in"),
		func(ctx context.Context, _ *none) ([]int, error) {
			return s.CheckIns.Days(ctx, callOf(ctx).userID, calendar.Now())
		})
}
