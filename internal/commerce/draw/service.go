package draw

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
)

// The limits of one draw.
const (
	MaxEntrants = 2_000_000
	MaxUnits    = inventory.MaxWaiting
)

// entryLimits let a batch wait out the 5 s for which a frozen program can keep a draw's lock.
var entryLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 2 * time.Second, Timeout: 7 * time.Second}

// Dependencies are what a Service works with.
type Dependencies struct {
	DB        *sqlx.DB
	Guard     *deployment.Guard
	Directory *sale.Directory
	Live      *sale.LiveCache
	Waitlist  waitlist.Service
	Log       zerolog.Logger
}

// Service runs the draws. Its PlaceOf, Join and Leave serve every sale: one without a draw has only its waiting list.
type Service struct {
	Settings
	Dependencies

	entries, lookups, withdrawals *batch.Keyed[ident.Voucher, entry]

	lists        localcache.Cache[listKey, *list]
	loads        *concurrency.Limiter
	awaitedLists singleflight.Group
	facts        localcache.Cache[factsKey, Facts]
}

// New makes a Service. Close must follow.
func New(settings Settings, deps Dependencies) *Service {
	s := &Service{
		Settings: settings, Dependencies: deps, lists: newListCache(), facts: newFactsCache(),
		loads: concurrency.NewLimiter(concurrency.Limits{Capacity: 2, MaxWait: loadTimeout, MaxQueueDelay: loadTimeout}),
	}
	s.entries = batch.NewKeyed(entryLimits, s.enterAll)
	s.withdrawals = batch.NewKeyed(entryLimits, s.withdrawAll)
	s.lookups = batch.NewKeyed(entryLimits, func(ctx context.Context, id ident.Voucher, entries []entry) error {
		return readTickets(ctx, s.DB, id, entries)
	})
	return s
}

// Close stops the caches' clean-up.
func (s *Service) Close() {
	s.lists.StopAllGoroutines()
	s.facts.StopAllGoroutines()
}

func isUnfinishedDraw(candidate sale.Sale) bool {
	return candidate.HasDraw() && candidate.Phase != inventory.Finished && !candidate.Withdrawn
}

// locate returns the sale, or a zero one if all that is known of it is that it has no draw.
func (s *Service) locate(id ident.Voucher) (sale.Sale, error) {
	if known, found := s.Directory.Published(id); found {
		return known, nil
	}
	_, err := s.Directory.Locate(id)
	known, _ := s.Directory.Published(id)
	return known, err
}

func isOver(draw sale.Sale) bool {
	return draw.Phase == inventory.Finished || !time.Now().Before(draw.ClosesAt())
}

// PlaceOf tells where a person is in a sale's draw or on its waiting list.
func (s *Service) PlaceOf(id ident.Voucher, userID ident.User) (waitlist.Place, error) {
	located, err := s.locate(id)
	switch {
	case err != nil:
		return waitlist.Place{}, err
	case !located.HasDraw():
		return s.Waitlist.PlaceOf(id, userID)
	case located.Draw == inventory.DrawPending:
		found, err := s.lookups.Do(id, entry{userID: userID})
		return placeBeforeDraw(located, found), err
	}
	return s.placeAfterDraw(located, userID)
}

func placeBeforeDraw(draw sale.Sale, e entry) waitlist.Place {
	place := waitlist.Place{State: waitlist.None}
	if e.hasTicket() {
		place.Ticket = e.ticket.String()
	}
	if e.hasTicket() && !e.hasLeft && !isOver(draw) {
		place.State = waitlist.Entered
	}
	return place
}

// placeAfterDraw asks Redis only about those who may be on the waiting list. The others are answered from memory.
func (s *Service) placeAfterDraw(draw sale.Sale, userID ident.User) (place waitlist.Place, err error) {
	l, err := s.rankedListSoon(draw.ID)
	if err != nil {
		return place, err
	}
	index, hasEntered := slices.BinarySearch(l.people, userID)
	if !hasEntered {
		return s.Waitlist.PlaceOf(draw.ID, userID)
	}
	live, err := s.Live.Get(context.Background(), draw.ID)
	if err != nil {
		return place, err
	}
	drawnPlace := int(l.order.Load().places[index]) + 1
	drawnLater := int64(len(l.people) - drawnPlace)
	isBehindTheList := drawnLater < draw.EntrantsBehind
	switch {
	case isOver(draw) || (isBehindTheList && l.hasLeft(userID)):
		place.State = waitlist.None
	case !live.Drawn: // Redis is about to be given the result.
		return waitlist.Place{State: waitlist.Entered, Ticket: l.tickets[index].String()}, nil
	case isBehindTheList:
		place.State, place.Place = waitlist.Waiting, live.Waiting-drawnLater
		if place.Place < 1 { // Redis cannot say how far the line has moved.
			place.Place = int64(drawnPlace)
		}
	default:
		place, err = s.Waitlist.PlaceOf(draw.ID, userID)
	}
	place.Ticket, place.DrawnPlace = l.tickets[index].String(), drawnPlace
	return place, err
}

// Join enters a person in a sale's draw while that takes entries, and otherwise puts them on the waiting list.
// Joining again keeps their ticket or their place.
func (s *Service) Join(id ident.Voucher, userID ident.User, applicant waitlist.Applicant) (waitlist.Place, error) {
	located, err := s.locate(id)
	switch {
	case err != nil:
		return waitlist.Place{}, err
	case !located.HasDraw() || isOver(located):
		return s.Waitlist.Join(id, userID, applicant)
	case located.Draw == inventory.DrawPending:
		return s.enter(located, userID, applicant)
	}
	if place, err := s.placeAfterDraw(located, userID); err != nil || place.State != waitlist.None {
		return place, err
	}
	return s.Waitlist.Join(id, userID, applicant)
}

func (s *Service) enter(draw sale.Sale, userID ident.User, applicant waitlist.Applicant) (waitlist.Place, error) {
	if refusal := applicant.Check(); refusal != nil {
		// Someone who has entered already must not be told that they cannot.
		if place, err := s.PlaceOf(draw.ID, userID); err != nil || place.State != waitlist.None {
			return place, err
		}
		return waitlist.Place{}, refusal
	}
	made, err := s.entries.Do(draw.ID, entry{userID: userID})
	switch {
	case err != nil:
		return waitlist.Place{}, err
	case made.hasLeft || (!made.hasTicket() && made.isTooLate):
		return waitlist.Place{}, errEntriesClosed
	case !made.hasTicket():
		return waitlist.Place{}, errDrawFull
	case made.isNew:
		applicant.NoteAddress()
	}
	return placeBeforeDraw(draw, made), nil
}

// Leave takes a person out of a sale's draw and off its waiting list, and declines any offer that they have.
func (s *Service) Leave(id ident.Voucher, userID ident.User) (waitlist.Place, error) {
	located, err := s.locate(id)
	if err != nil {
		return waitlist.Place{}, err
	}
	if located.HasDraw() {
		// This comes first, so that they cannot be put on the list just after they were taken off it.
		withdrawn, err := s.withdrawals.Do(id, entry{userID: userID})
		if err != nil || !withdrawn.isTooLate {
			return waitlist.Place{State: waitlist.None}, err
		}
		if l, found := s.lists.GetIfPresent(listKey{id, s.Guard.Era()}); found {
			l.noteLeaver(userID)
		}
	}
	return s.Waitlist.Leave(id, userID)
}
