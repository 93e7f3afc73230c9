package event_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/app/apiapp"
	"snapup/internal/commerce/event"
	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/mysqlx"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type site struct {
	*apptest.Stack
	t     *testing.T
	api   *apptest.API
	admin apptest.Person
}

func newSite(t *testing.T) site {
	t.Parallel()
	stack := apptest.New(t)
	return site{stack, t, stack.StartAPI(apptest.Dev), stack.Person(account.Admin)}
}

// await waits until the feed has these types, and no others among those that the patterns choose.
func (s site) await(patterns, want string) (events []event.Event) {
	s.t.Helper()
	testkit.Eventually(s.t, "the feed has "+want, func() bool {
		events = s.api.ReadFeed(s.admin, "types="+patterns)
		return len(events) >= len(strings.Fields(want))
	})
	testkit.Equal(s.t, "the feed", apptest.TypesOf(events), want)
	return events
}

func TestTheFeedTellsTheLifeOfAnOrderAndItsPayment(t *testing.T) {
	s := newSite(t)
	key := s.Key("sessions")
	buyer, sale := s.api.Outsider(key, apptest.Fields{"externalId": `会员"1\`}), s.Sale(s.api, 5)
	id := s.api.Win(buyer, sale)
	code := s.api.PayDemo(buyer, id).RedeemCode
	s.api.Redeem(s.admin, code).OK()
	s.api.Redeem(s.admin, code).Refused(fault.WrongState)
	s.api.AsStaff(s.admin, "undo-redeem", id).OK()
	s.api.AsBuyer(buyer, "refund", id).OK()
	s.StartWorker() // It meets the order that paying has stored already.
	s.AwaitStored()

	events := s.await("", "sale.created order.created payment.created payment.paid order.paid order.redeemed "+
		"order.redeem_undone payment.refund_started order.refund_started payment.refunded order.refunded")
	shop := s.Number(`SELECT shop_id FROM tb_voucher`)
	testkit.Equal(t, "order.paid", events[4].Data, event.Data{
		OrderID: id, UserID: buyer.ID, ExternalID: `会员"1\`, VoucherID: sale, ShopID: shop,
		State: "paid", Amount: new(int64(8000)), Actor: "provider", Reason: "demo",
	})
	for i, e := range events {
		testkit.Equal(t, "an event's id", e.ID, event.Number(i+1))
	}
	page := s.api.Call(s.admin, "GET /admin/events", nil)
	asTyped, err := json.Marshal(apptest.Data[event.Page](page))
	apptest.Must(t, err)
	testkit.Equal(t, "the page beside the type that the reference shows", string(page.Data), string(asTyped))
	if reference := s.api.Call(apptest.Nobody, "GET /openapi.json", nil).Body; !strings.Contains(reference, `"offer.lapsed"`) {
		t.Error("the reference does not list the types")
	}
	if body := page.Body; strings.Contains(body, code) ||
		!strings.Contains(body, fmt.Sprintf(`"orderId":"%d"`, id)) {
		t.Errorf("the feed must have the order's id as text, and not its code: %s", body)
	}
}

func TestOrdersThatAreFreeExpireOrGetMoneyTooLate(t *testing.T) {
	s := newSite(t)
	s.StartWorker()
	buyer := s.Person(account.Shopper)
	s.api.Win(buyer, s.Sale(s.api, 1, apptest.Fields{"payValue": 0}))
	s.await("order.*", "order.created order.paid")

	late := s.api.Win(buyer, s.Sale(s.api, 1, apptest.Fields{"payWithinSeconds": 600}))
	checkout := s.api.DemoCheckout(buyer, late)
	s.Lapse(late)
	s.api.AwaitState(buyer, late, inventory.Cancelled)
	s.api.Call(buyer, "POST "+checkout, nil).Refused(fault.WrongState)
	orders := s.await("order.*", "order.created order.paid order.created order.cancelled")
	testkit.Equal(t, "why it was cancelled", orders[3].Data.Reason, "expired")
	payments := s.await("payment.*", "payment.created payment.closed payment.paid payment.refund_started payment.refunded")
	testkit.Equal(t, "whether the money was unwanted", payments[2].Data.Unwanted, true)
}

func TestSalesAndVouchersAreToldOnlyWhenTheyChange(t *testing.T) {
	s := newSite(t)
	sale := s.Sale(s.api, 5)
	for _, edit := range []string{`{"addStock":2}`, `{"paused":true}`, `{"paused":true}`} {
		s.api.Call(s.admin, fmt.Sprint("PUT /voucher/seckill/", sale), edit).OK()
	}
	s.api.Call(s.admin, fmt.Sprint("PUT /voucher/seckill/", sale), `{"addStock":-99}`).Refused(fault.Invalid)
	body := apptest.Fields{"shopId": s.Shop(), "title": "t", "payValue": 1, "actualValue": 2}
	ordinary := apptest.Data[ident.Voucher](s.api.Call(s.admin, "POST /voucher", body))
	s.api.Call(s.admin, fmt.Sprint("POST /voucher-order/voucher/", ordinary), nil).OK()
	for _, id := range []ident.Voucher{sale, sale, ordinary, ordinary} {
		s.api.Call(s.admin, fmt.Sprint("DELETE /voucher/", id), nil).OK()
	}
	events := s.await("sale.*", "sale.created sale.updated sale.updated sale.withdrawn sale.ended")
	testkit.Equal(t, "the units", []int64{*events[0].Data.Total, *events[1].Data.Total}, []int64{5, 7})
	s.await("Voucher.*,%20order.created", "voucher.created order.created voucher.withdrawn")
}

func TestEachOfferIsMadeOnceAndEndsOnce(t *testing.T) {
	s := newSite(t)
	other := s.StartAPI()
	s.StartWorker()
	sale := s.Sale(s.api, 1, apptest.Fields{"offerSeconds": 600})
	list := fmt.Sprintf(" /voucher/seckill/%d/waiting", sale)
	people := s.Buyers(5)
	held := s.api.Win(people[0], sale)
	for _, who := range people[1:] {
		s.api.Call(who, "POST"+list, nil).OK()
	}
	s.api.Call(people[4], "DELETE"+list, nil).OK() // This one had no offer.
	s.api.AsBuyer(people[0], "cancel", held).OK()
	s.await("offer.*", "offer.made")
	other.Call(people[1], "DELETE"+list, nil).OK()
	// The next one buys at once, so as a rule before the offer has been announced.
	held = other.Win(people[2], sale)
	s.api.AsBuyer(people[2], "cancel", held).OK()
	s.await("offer.*", "offer.made offer.declined offer.made offer.accepted offer.made")

	t.Log("a rebuild makes the same offer again, which is no news")
	apptest.Must(t, s.Redis.FlushAll(t.Context()).Err())
	s.LogIn(append(people, s.admin)...)
	testkit.Eventually(t, "the offer is back", func() bool {
		return strings.Contains(s.api.Call(people[3], "GET"+list, nil).Body, "offered")
	})
	apptest.Must(t, s.Redis.ZAdd(t.Context(), fmt.Sprintf("{stream.orders}:sale:%d:offers", sale), redis.Z{Member: people[3].ID}).Err())
	events := s.await("offer.*", "offer.made offer.declined offer.made offer.accepted offer.made offer.lapsed")
	for i, e := range events {
		testkit.Equal(t, "whose offer it is", e.Data.UserID, people[1+i/2].ID)
	}
}

func (s site) record(tx *sqlx.Tx, first ident.Order, count int) error {
	change := event.Change{Type: event.OrderCreated, VoucherID: 1}
	for i := range ident.Order(count) {
		change.Subjects = append(change.Subjects, event.Subject{OrderID: first + i, UserID: 1})
	}
	return event.Record(s.t.Context(), tx, change)
}

func TestAChangeThatCommitsLateIsNotSkipped(t *testing.T) {
	s := newSite(t)
	patient, err := mysqlx.OpenPatient(s.Settings.MySQLDSN)
	apptest.Must(t, err)
	defer patient.Close()
	slow, undone, quick := patient.MustBegin(), patient.MustBegin(), patient.MustBegin()
	for i, tx := range []*sqlx.Tx{slow, undone, quick} {
		apptest.Must(t, s.record(tx, ident.Order(i+1), 1))
	}
	apptest.Must(t, quick.Commit())
	first := apptest.Data[event.Page](s.api.Call(s.admin, "GET /admin/events", nil))
	apptest.Must(t, undone.Rollback())
	apptest.Must(t, slow.Commit())
	second := apptest.Data[event.Page](s.api.Call(s.admin, fmt.Sprint("GET /admin/events?after=", first.Next), nil))
	var got []string
	for _, e := range append(first.Events, second.Events...) {
		got = append(got, fmt.Sprintf("event %d, order %d", e.ID, e.Data.OrderID))
	}
	testkit.Equal(t, "the feed", got, []string{"event 1, order 3", "event 2, order 1"})
}

func TestPagesOfAnySizeGiveEachEventOnceWhileOthersWrite(t *testing.T) {
	s := newSite(t)
	apis := []*apptest.API{s.api, s.StartAPI()}
	random := rand.New(rand.NewPCG(1, 2))
	sizes := []int{1, 1, 1, 2, 7, 30, 300, 2001, 4500}
	var writers sync.WaitGroup
	total := 0
	for i := range 2 * len(sizes) {
		first, count := ident.Order(total), sizes[i%len(sizes)]
		total += count
		writers.Go(func() {
			if err := mysqlx.InTx(t.Context(), s.DB, func(tx *sqlx.Tx) error { return s.record(tx, first+1, count) }); err != nil {
				t.Error(err)
			}
		})
	}
	seen := map[ident.Order]bool{}
	var cursor event.Number
	testkit.Eventually(t, "all events are read", func() bool {
		limit := []int{1, 3, 999, 2000, 2500}[random.IntN(5)]
		page := apptest.Data[event.Page](apis[random.IntN(2)].Call(
			s.admin, fmt.Sprintf("GET /admin/events?after=%d&limit=%d", cursor, limit), nil))
		for _, e := range page.Events {
			if cursor++; e.ID != cursor || seen[e.Data.OrderID] {
				t.Fatalf("event %d of order %d came in place of event %d", e.ID, e.Data.OrderID, cursor)
			}
			seen[e.Data.OrderID] = true
		}
		if page.Next != cursor || len(page.Events) > limit {
			t.Fatalf("a page of %d for a limit of %d ends at %d, not %d", len(page.Events), limit, page.Next, cursor)
		}
		return len(seen) == total
	})
	writers.Wait()

	t.Log("a filter finds the one event that lies beyond all of those")
	s.Sale(s.api, 1)
	s.await("sale.created", "sale.created")
}

func TestAReaderGetsOnlyTheEventsOfTheirShops(t *testing.T) {
	s := newSite(t)
	mine, other := s.Shop(), s.Shop()
	s.Sale(s.api, 1, apptest.Fields{"shopId": other})
	sale := s.Sale(s.api, 1, apptest.Fields{"shopId": mine})
	s.api.Call(s.Person(account.Shopper), "DELETE /user/me", nil).OK()
	for _, reader := range []apptest.Person{s.Key("events", mine), s.Person(account.Merchant, mine)} {
		events := s.api.ReadFeed(reader, "")
		if len(events) != 1 || events[0].Data.VoucherID != sale {
			t.Errorf("got %+v, want only sale %d", events, sale)
		}
	}
	testkit.Equal(t, "the events of all shops", len(s.api.ReadFeed(s.Key("events"), "")), 3)
}

func TestAReaderIsToldOfEventsThatHaveExpiredAndOfBadQueries(t *testing.T) {
	s := newSite(t)
	for range 4 {
		s.Sale(s.api, 1)
	}
	s.await("", strings.TrimSpace(strings.Repeat("sale.created ", 4)))
	s.Exec(`UPDATE tb_event_outbox SET create_time = NOW() - INTERVAL IF(last_number <= 2, 31, 29) DAY`)
	for range 2 {
		apptest.Must(t, s.api.Events.Sweep(t.Context()))
	}
	testkit.Equal(t, "rows left", s.Number(`SELECT COUNT(*) FROM tb_event_outbox`), 2)
	read := func(query string) apptest.Answer { return s.api.Call(s.admin, "GET /admin/events?"+query, nil) }
	read("after=1").Refused(fault.WrongState, "30 days", "after 2")
	for query, first := range map[string]event.Number{"": 3, "after=0": 3, "after=2": 3, "after=%203%20": 4} {
		testkit.Equal(t, "the first event of "+query, apptest.Data[event.Page](read(query)).Events[0].ID, first)
	}
	testkit.Equal(t, "the end", string(read("after=NOW").OK().Data), `{"events":[],"next":"4","more":false}`)
	read("after=5").Refused(fault.Invalid, "after", "beyond")
	read("after=9223372036854775807").Refused(fault.Invalid, "after", "beyond")
	read("after=-1").Refused(fault.Invalid, "after")
	read("limit=10001").Refused(fault.Invalid, "limit")
	read("types=order.payed").Refused(fault.Invalid, "order.paid")
}

func TestARestoreIsAnnouncedAndReusesNoNumber(t *testing.T) {
	s := newSite(t)
	shop := s.Shop()
	reader := s.Key("events", shop)
	s.Sale(s.api, 1)
	s.await("", "sale.created")
	dump := s.BackUp()
	s.Sale(s.api, 1)
	lost := s.await("", "sale.created sale.created")[1].ID
	s.api.Stop()
	s.Restore(dump)
	s.Reconcile(func(settings *apiapp.ReconcileSettings) { settings.Force = true })

	api := s.StartAPI()
	page := apptest.Data[event.Page](api.Call(reader, fmt.Sprint("GET /admin/events?types=order.paid&after=", lost), nil))
	if apptest.TypesOf(page.Events) != "database.restored" || page.Events[0].ID <= lost {
		t.Fatalf("after event %d, which was lost, came %+v", lost, page)
	}
	all := api.ReadFeed(s.Key("events"), "limit=1")
	isPause := func(e event.Event) bool { return e.Type == event.SaleUpdated && *e.Data.Paused }
	if !slices.ContainsFunc(all, isPause) {
		t.Errorf("the feed lacks the pause that reconciling has made: %s", apptest.TypesOf(all))
	}
}
