package demo

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"snapup/internal/account"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
)

const (
	defaultCrowd  = 3000
	maxCrowd      = 20_000
	crowdDuration = 12 * time.Second
	crowdInFlight = 64
	// One buyer in this many sends the purchase twice, as if tapping the button again.
	repeatOneIn = 8
	// Made-up buyers have no account, and ids far above any real one.
	firstMadeUpID = 9_000_000_000
	madeUpIDs     = 1_000_000_000
)

var errCrowdUnderWay = fault.New(fault.WrongState, "已有一批模拟买家在抢购，请等他们结束",
	"A crowd is already under way; wait for it to finish")

// Crowds sends made-up buyers at sales, one crowd at a time.
type Crowds struct {
	sessions *account.Sessions
	log      zerolog.Logger
	wanted   chan crowd
}

type crowd struct {
	api       http.Handler
	voucherID ident.Voucher
	buyers    int
}

// Dispatched describes a crowd that has started to buy.
type Dispatched struct {
	Buyers  int     `json:"buyers"`
	Seconds float64 `json:"seconds" doc:"They arrive over this long."`
}

// NewCrowds returns a Crowds, which accepts no crowd until Run is running.
func NewCrowds(sessions *account.Sessions, log zerolog.Logger) *Crowds {
	return &Crowds{sessions: sessions, log: log, wanted: make(chan crowd)}
}

// Send starts a crowd and returns without waiting for it. If buyers is 0, the crowd has the default size. It fails if
// another crowd is still buying.
func (c *Crowds) Send(api http.Handler, voucherID ident.Voucher, buyers int) (Dispatched, error) {
	buyers = cmp.Or(buyers, defaultCrowd)
	if err := input.Range("buyers", buyers, 1, maxCrowd); err != nil {
		return Dispatched{}, err
	}
	select {
	case c.wanted <- crowd{api, voucherID, buyers}:
		return Dispatched{buyers, crowdDuration.Seconds()}, nil
	default:
		return Dispatched{}, errCrowdUnderWay
	}
}

// Run carries out what Send asks for, until ctx ends.
func (c *Crowds) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-c.wanted:
			if err := c.runCrowd(ctx, next); err != nil && ctx.Err() == nil {
				c.log.Warn().Err(err).Msg("some of the crowd could not log in")
			}
		}
	}
}

func (c *Crowds) runCrowd(ctx context.Context, who crowd) error {
	var buying errgroup.Group
	buying.SetLimit(crowdInFlight)
	start := time.Now()
	for i := 0; i < who.buyers && ctx.Err() == nil; i++ {
		// Buyers arrive slowly at first, fastest in the middle, and slowly again at the end.
		share := math.Acos(1-2*float64(i)/float64(who.buyers)) / math.Pi
		select {
		case <-time.After(time.Until(start.Add(time.Duration(share * float64(crowdDuration))))):
		case <-ctx.Done():
		}
		buying.Go(func() error {
			buyer, err := madeUpBuyer(ctx, who.api, c.sessions)
			if err != nil {
				return err
			}
			// Errors are ignored, because the console's charts are meant to show refusals too.
			_ = buyer.call(ctx, purchaseRoute(who.voucherID), nil, nil)
			if i%repeatOneIn == 0 {
				_ = buyer.call(ctx, purchaseRoute(who.voucherID), nil, nil)
			}
			return nil
		})
	}
	return buying.Wait()
}

func purchaseRoute(voucherID ident.Voucher) string {
	return fmt.Sprintf("POST /voucher-order/seckill/%d", voucherID)
}

func madeUpBuyer(ctx context.Context, api http.Handler, sessions *account.Sessions) (caller, error) {
	user := account.User{ID: ident.User(firstMadeUpID + rand.Int64N(madeUpIDs)), NickName: "demo"}
	token, err := sessions.Start(ctx, user)
	return caller{api, user.ID, token}, err
}
