package purchase

import (
	"hash/maphash"
	"time"

	"snapup/internal/commerce/inventory"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
)

// attempt is one request to buy, on its way through a batch. The batch writes the answer into it.
type attempt struct {
	// UserID is 0 if the token does not name its user and has not been looked up. OrderID is first the id that a win
	// would get, and afterwards that of the order which the answer names.
	inventory.Win
	token string
	// loginChecked is set once Redis has said that the token is a live login of UserID.
	loginChecked bool
	// mayNotWin is set until the sale's rules and the bans have been checked, if that is needed. Such an attempt gets
	// every answer but a win, so only those who would win cost MySQL a check.
	mayNotWin bool
	// arrivedAt is a moment after the request was sent.
	arrivedAt time.Time
	// isRetry marks a request that this API is sending again by itself.
	isRetry bool

	// refusal is nil after a win.
	refusal *fault.Error
	// counted is set once the Observer has heard of the answer.
	counted bool
}

func hasRequestKey(a *attempt) bool { return a.RequestKey != 0 }

func wantsFurtherUnit(a *attempt) bool { return a.Unit != inventory.FirstUnit }

func voucherOf(a *attempt) ident.Voucher { return a.VoucherID }

var quotaSeed = maphash.MakeSeed()

// quotaKey stands for this buyer in this sale. A login that has not been checked stands only for itself, so that an
// ended one cannot use up its user's attempts. The key is a hash, so that the quota need not keep a crowd's tokens.
func (a *attempt) quotaKey() uint64 {
	if a.loginChecked {
		return maphash.Comparable(quotaSeed, a.Buyer())
	}
	return maphash.String(quotaSeed, a.token) ^ maphash.Comparable(quotaSeed, a.VoucherID)
}
