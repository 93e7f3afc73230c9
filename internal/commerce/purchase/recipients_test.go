package purchase

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/platform/ident"
)

func TestNoRecipientIsRefusedHoweverTheTextIsCutOrReplaced(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		anyUser := rapid.OneOf(rapid.Int64Range(1, 200), rapid.Int64Min(1))
		all := recipientsBySale{sales: map[ident.Voucher]*recipients{}}
		loading, text, given := 1, "", map[int64]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"give a unit": func(t *rapid.T) {
				user := anyUser.Draw(t, "user")
				text, given[user] = fmt.Sprint(text, user, ","), true
			},
			"load again": func(*rapid.T) { loading, text, given = loading+1, "", map[int64]bool{} },
			"call the script": func(t *rapid.T) {
				public := publicRefusal{refusal: ErrSoldOut, loading: fmt.Sprint(loading), length: int64(len(text))}
				if known := all.of(1); known != nil && known.loading == public.loading {
					public.offset = known.readLength
				}
				rest := text[public.offset:]
				public.text = rest[:min(len(rest), rapid.IntRange(0, 100).Draw(t, "bytes"))]
				all.update(1, public, nil, time.Now())

				caughtUp := public.text == rest
				for _, user := range rapid.SliceOfN(anyUser, 20, 20).Draw(t, "buyers") {
					refused := all.of(1).refusalFor(ident.User(user), inventory.FirstUnit) != nil
					if refused != (caughtUp && !given[user]) {
						t.Fatalf("user %d refused: %t, with %q of %q read", user, refused, public.text, rest)
					}
				}
				for user := range given {
					if all.of(1).refusalFor(ident.User(user), inventory.FirstUnit) != nil {
						t.Fatalf("recipient %d is refused", user)
					}
				}
			},
		})
	})
}

func TestRecipientsTakeBoundedMemory(t *testing.T) {
	t.Parallel()
	all, began := recipientsBySale{sales: map[ident.Voucher]*recipients{}}, time.Now()
	all.update(1, publicRefusal{refusal: ErrSoldOut, loading: "a", text: "1,2,900,", length: 8}, nil, began)
	all.update(2, publicRefusal{refusal: ErrSoldOut, loading: "b", text: "5,", length: 2}, nil, began.Add(time.Minute))

	all.forgetUnused(began.Add(forgetRecipientsAfter + time.Second))

	if all.of(1) != nil || all.of(2) == nil || all.wordCount != 1 {
		t.Errorf("after a minute without refusals in sale 1: %v, with %d words", all.sales, all.wordCount)
	}
	all.wordCount = maxRecipientWords
	if all.bytesWanted() != 0 {
		t.Error("more is read past the bound")
	}
}

func TestALeaseEndsWithItsTimeOrItsEpochAndSendsOnePurchaseToRenewIt(t *testing.T) {
	t.Parallel()
	held := &lease{askedAt: time.Now(), epoch: 3}
	for _, c := range []struct {
		age   time.Duration
		epoch int64
		want  bool
	}{
		{0, 3, true}, {0, 0, false}, {0, 4, false}, {renewLeaseAfter - 1, 3, true},
		{renewLeaseAfter, 3, false}, {renewLeaseAfter, 3, true},
		{inventory.LeaseLife - 1, 3, true}, {inventory.LeaseLife, 3, false},
	} {
		if got := held.covers(held.askedAt.Add(c.age), c.epoch); got != c.want {
			t.Errorf("after %s, in epoch %d: got %t", c.age, c.epoch, got)
		}
	}
}

func TestOneCallAnswersOnlyTheBystandersWhoArrivedBeforeIt(t *testing.T) {
	t.Parallel()
	s := &seller{
		script: &script{checksLogins: true}, directory: &sale.Directory{},
		recipients: recipientsBySale{sales: map[ident.Voucher]*recipients{}},
	}
	askedAt := time.Now()
	s.recipients.update(1, publicRefusal{refusal: ErrSoldOut, loading: "a", text: "7,", length: 2}, nil, askedAt)
	earlier := &attempt{VoucherID: 1, UserID: 5, arrivedAt: askedAt.Add(-time.Second)}
	later := &attempt{VoucherID: 1, UserID: 6, arrivedAt: askedAt}
	recipient := &attempt{VoucherID: 1, UserID: 7, arrivedAt: earlier.arrivedAt}

	if request, _ := s.plan([]*attempt{earlier}, true); earlier.refusal != ErrSoldOut || len(request.sales) > 0 {
		t.Errorf("the earlier bystander is told %v, after the request %+v", earlier.refusal, request)
	}
	request, bystanders := s.plan([]*attempt{later, recipient}, true)
	if !slices.Equal(bystanders, []*attempt{later}) || !slices.Equal(request.sales[0].attempts, []*attempt{recipient}) {
		t.Errorf("the others give the bystanders %v and the request %+v", bystanders, request)
	}
}
