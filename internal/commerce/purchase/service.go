// Package purchase answers the requests to buy from a flash sale. While a sale lasts it does not wait for MySQL,
// unless a replica of Redis is missing or the sale has rules on who may buy.
//
// Purchases that arrive together on one stream form a batch, and one call of lua/purchase.lua decides them all.
// Start reading at Service.Buy, and go on in seller.go.
package purchase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/commerce/eligibility"
	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/recovery"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/config"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/loop"
)

const (
	// A sale that is not loaded is usually back within moments, so a buyer waits this long before being told busy.
	notLoadedWait  = 600 * time.Millisecond
	notLoadedPause = 50 * time.Millisecond
)

// The refusals that only a purchase gives.
var (
	ErrSoldOut    = fault.New(fault.SoldOut, "库存不足", "Sold out")
	errNotStarted = fault.New(fault.NotStarted, "秒杀尚未开始", "The sale has not started")
	errPaused     = fault.New(fault.Paused, "秒杀已暂停，请稍后再试", "The sale is paused; try again later")

	errOutcomeUnknown = fault.New(fault.OutcomeUnknown, "暂时无法确认是否抢到，请再试一次，不会重复下单",
		"It is not known yet whether you got one. Try again; you cannot buy twice")

	// errLoginUnchecked sends an attempt back to have its login checked. No buyer sees it.
	errLoginUnchecked = fault.New(fault.Unauthorized, "登录尚未核对", "The login has not been checked")
	// errRulesUnchecked does the same for an attempt that would win.
	errRulesUnchecked = fault.New(fault.NotEligible, "资格尚未核对", "The sale's rules have not been checked")
)

// Settings are the flags of the purchase path.
type Settings struct {
	MinReplicas   int   `help:"Redis replicas that must have an order before it is acknowledged." default:"0"`
	BacklogLimit  int64 `help:"Unstored orders on one stream past which buyers are told busy." default:"1000000"`
	BuyerAttempts int   `help:"Purchase attempts that one buyer may make on one sale in five seconds, on each instance." default:"250"`
}

// Validate implements kong's check of flags.
func (s Settings) Validate() error {
	if s.MinReplicas < 0 {
		return fmt.Errorf("--min-replicas must be 0 or more, not %d", s.MinReplicas)
	}
	return cmp.Or(config.Positive("backlog-limit", s.BacklogLimit), config.Positive("buyer-attempts", s.BuyerAttempts))
}

// Dependencies are what a Service works with.
type Dependencies struct {
	// DB is asked only about sales that are finished.
	DB        *sqlx.DB
	Redis     redis.UniversalClient
	Sessions  *account.Sessions
	Guard     *deployment.Guard
	Directory *sale.Directory
	Live      *sale.LiveCache
	Recovery  *recovery.Instance
	Gate      *eligibility.Gate
	Observer  Observer
}

// Service sells.
type Service struct {
	sessions      *account.Sessions
	directory     *sale.Directory
	gate          *eligibility.Gate
	observer      Observer
	sellers       *inventory.PerStream[seller]
	finishedSales *finishedSales
}

// New makes a Service.
func New(settings Settings, deps Dependencies) *Service {
	sellers := inventory.NewPerStream(func(on inventory.Stream) *seller { return newSeller(on, settings, deps) })
	return &Service{
		sessions:      deps.Sessions,
		directory:     deps.Directory,
		gate:          deps.Gate,
		observer:      deps.Observer,
		sellers:       sellers,
		finishedSales: newFinishedSales(deps.DB, deps.Directory),
	}
}

// Buy answers one purchase by the holder of a login token, with the id of the new order or with a refusal.
// It is for one of the buyer's units. The orders that they hold for the others make no difference to the answer.
//
// A winning request that is repeated with its idempotency key gets the same answer. The key may be empty.
//
// Nobody wins or hears of an order with a login that has ended. A token that Snapup never issued is refused before
// anything is said about the sale. evidence is called only for someone who wins, or would.
func (s *Service) Buy(
	ctx context.Context, voucherID ident.Voucher, unit inventory.Unit, token, idempotencyKey string,
	evidence func() eligibility.Evidence,
) (ident.Order, error) {
	a := attempt{token: token}
	a.VoucherID, a.Unit, a.RequestKey = voucherID, unit, inventory.RequestKeyOf(idempotencyKey)
	a.UserID = s.sessions.IssuedTo(token)
	if a.UserID != 0 {
		s.sessions.Renew(token)
	}
	var loginIsInDoubt, isAdmitted bool
	for waited := time.Duration(0); ; a.isRetry = true {
		location, locateErr := s.directory.Locate(voucherID)
		if loginIsInDoubt || (!a.loginChecked && (locateErr != nil || !s.maySkipLogin(location, a))) {
			if err := s.checkLogin(&a); err != nil {
				return 0, err
			}
		}
		if locateErr != nil {
			return 0, s.refuse(noSale, locateErr)
		}

		a.mayNotWin = !isAdmitted && s.gate.MustCheck(location, a.UserID)
		answered, err := s.decide(location, a)
		// A remembered login that Redis has lost is still in MySQL.
		loginIsInDoubt = answered.refusal == errLoginUnchecked ||
			(answered.refusal == fault.ErrUnauthorized && account.IsRemembered(token))
		switch {
		case errors.Is(err, batch.ErrPanicked):
			return 0, fmt.Errorf("%w: %w", errOutcomeUnknown, err) // The script may have run before the panic.
		case err != nil:
			return 0, s.refuseAttempt(answered, err)
		case answered.refusal == nil:
			s.gate.Applicant(voucherID, answered.UserID, evidence()).NoteAddress()
			return answered.OrderID, nil
		case answered.refusal == errRulesUnchecked:
			if err := s.admit(&a, evidence()); err != nil {
				return 0, s.refuse(voucherID, err)
			}
			isAdmitted = true
			continue
		case loginIsInDoubt && !a.loginChecked:
			continue
		case !loginIsInDoubt && answered.refusal != inventory.ErrNotLoaded:
			return 0, s.refuseAttempt(answered, answered.refusal)
		}
		// Redis has lost the sale, or the login that was put back just now.
		if waited >= notLoadedWait || !loop.Sleep(ctx, notLoadedPause) {
			return 0, s.refuse(answered.VoucherID, inventory.ErrNotLoaded)
		}
		waited += notLoadedPause
	}
}

func (s *Service) checkLogin(a *attempt) (err error) {
	a.UserID, err = s.sessions.UserID(a.token)
	a.loginChecked = err == nil
	return err
}

// admit checks the sale's rules and the bans.
func (s *Service) admit(a *attempt, evidence eligibility.Evidence) error {
	if a.UserID == 0 {
		if err := s.checkLogin(a); err != nil {
			return err
		}
	}
	return s.gate.Applicant(a.VoucherID, a.UserID, evidence).Check()
}

// maySkipLogin reports whether an attempt can go to its batch unchecked, which saves a round trip. That is so if the
// script checks logins, or if the buyer is likely to get a refusal that is no secret.
func (s *Service) maySkipLogin(location sale.Location, a attempt) bool {
	if location.Finished || !account.MayBeToken(a.token) {
		return false
	}
	seller := s.sellers.Of(location.Stream)
	if seller.script.checksLogins {
		return true
	}
	likelyRefusal, _ := seller.recipients.refusalAndLease(&a.Reservation)
	return likelyRefusal != nil
}

func (s *Service) decide(location sale.Location, a attempt) (attempt, error) {
	if !location.Finished {
		seller := s.sellers.Of(location.Stream)
		a.arrivedAt = time.Now()
		a.refusal = seller.refuseUnderLease(&a)
		if a.refusal != nil {
			return a, nil
		}
		return seller.batcher.Do(a)
	}
	answered, err := s.finishedSales.answer(a)
	answered.VoucherID = noSale // Finished sales are not counted one by one.
	return answered, err
}

// refuseAttempt is refuse for an attempt that its batch may have counted already.
func (s *Service) refuseAttempt(a attempt, refusal error) error {
	if a.counted {
		return refusal
	}
	return s.refuse(a.VoucherID, refusal)
}

// refuse counts a refusal, and returns it.
func (s *Service) refuse(voucherID ident.Voucher, refusal error) error {
	var answers Answers
	answers[outcomeOf(fault.CodeOf(refusal))]++
	s.observer.Answered(voucherID, answers)
	return refusal
}
