package purchase

import (
	"strings"
	"sync"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// A sale that is sold out, paused or outside its window gives the same refusal to everyone but its recipients: those
// who have been given a unit or an offer. An API that knows the recipients need not name anyone else to Redis.
// One call of the script tells it that the sale still refuses, and who has become a recipient since the last. That
// answers a whole batch of other buyers, and under a lease also those who come in the next moments.

const (
	// recipientBytesPerCall keeps a call short while the API catches up with a large sale.
	recipientBytesPerCall = 64 << 10
	// maxRecipientWords bounds the memory of one stream's recipients to about 80 MB. A word holds up to 64 neighbouring
	// user ids. Past the bound, buyers are named to Redis as in a sale that is selling.
	maxRecipientWords = 1_700_000
	// forgetRecipientsAfter is how long a sale's recipients are kept when nobody is refused by it.
	forgetRecipientsAfter = time.Minute
)

// publicRefusal is what the script says of a sale that refuses everyone but its recipients.
type publicRefusal struct {
	refusal *fault.Error
	// loading names the loading of the sale. Each one writes the recipients anew.
	loading string
	// text is the piece of the recipients that begins at offset. It may end in the middle of an id.
	text           string
	offset, length int64
	isLeased       bool
}

// recipients is as much of a sale's recipients as this API has read.
type recipients struct {
	loading string
	// readLength is how many bytes of Redis's text that is.
	readLength int64
	// words has bit id%64 of word id/64 set for each user id.
	words map[ident.User]uint64
	// refusal is the answer for everyone else, as of the last call of the script. It is nil if the sale was selling
	// then, or had more recipients than these.
	refusal *fault.Error
	// refusedAt is a moment just before the last call that the sale refused in.
	refusedAt time.Time
	// lease is the latest that this API was given, or nil. It may have run out.
	lease *lease
}

// refusalFor returns what the last call of the script would have told this buyer, or nil if only it could say.
// Only the script knows the sale's limit, and those who ask for a further unit are nearly all recipients anyway.
func (r *recipients) refusalFor(userID ident.User, unit inventory.Unit) *fault.Error {
	if r == nil || userID == 0 || unit != inventory.FirstUnit || r.words[userID/64]&(1<<(userID%64)) != 0 {
		return nil
	}
	return r.refusal
}

// isCrowded reports whether the sale refuses people often enough for a lease to save calls.
func (r *recipients) isCrowded(now time.Time) bool {
	return r != nil && now.Sub(r.refusedAt) < inventory.LeaseLife
}

func (r *recipients) take(public publicRefusal) {
	if public.loading != r.loading || public.offset != r.readLength {
		*r = recipients{loading: public.loading, words: map[ident.User]uint64{}}
	}
	for rest := public.text; ; {
		id, after, isWhole := strings.Cut(rest, ",")
		if !isWhole {
			break
		}
		userID := ident.User(parseID(id))
		r.words[userID/64] |= 1 << (userID % 64)
		r.readLength += int64(len(id)) + 1
		rest = after
	}
	if r.readLength == public.length {
		r.refusal = public.refusal
	}
}

// recipientsBySale is for the sales of one stream. Only the stream's batch changes it, and so may read it unlocked.
type recipientsBySale struct {
	mu        sync.RWMutex
	sales     map[ident.Voucher]*recipients
	wordCount int
	sweptAt   time.Time
}

// of returns nil for a sale that has not refused anyone lately. It is for the batch alone.
func (b *recipientsBySale) of(id ident.Voucher) *recipients { return b.sales[id] }

// refusalAndLease returns recipients.refusalFor, and the lease under which that may still be true. Anyone may call it.
func (b *recipientsBySale) refusalAndLease(wanted *inventory.Reservation) (*fault.Error, *lease) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	known := b.sales[wanted.VoucherID]
	if refusal := known.refusalFor(wanted.UserID, wanted.Unit); refusal != nil {
		return refusal, known.lease
	}
	return nil, nil
}

// bytesWanted is how much of each sale's recipients the next call should return.
func (b *recipientsBySale) bytesWanted() int {
	if b.wordCount >= maxRecipientWords {
		return 0
	}
	return recipientBytesPerCall
}

// update takes in what a call of the script has said of a sale. public.refusal is nil if the sale is selling.
// given is nil unless the call has brought a lease.
func (b *recipientsBySale) update(id ident.Voucher, public publicRefusal, given *lease, askedAt time.Time) {
	known := b.sales[id]
	if known == nil && public.refusal == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if known == nil {
		known = &recipients{}
		b.sales[id] = known
	}
	known.refusal = nil
	if public.refusal != nil {
		b.wordCount -= len(known.words)
		known.take(public)
		known.refusedAt = askedAt
		b.wordCount += len(known.words)
	}
	if given != nil {
		known.lease = given
	}
}

func (b *recipientsBySale) forgetUnused(now time.Time) {
	if now.Sub(b.sweptAt) < forgetRecipientsAfter {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sweptAt = now
	for id, known := range b.sales {
		if now.Sub(known.refusedAt) > forgetRecipientsAfter {
			b.wordCount -= len(known.words)
			delete(b.sales, id)
		}
	}
}
