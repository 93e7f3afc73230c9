package account

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/maypok86/otter/v2"

	"snapup/internal/platform/batch"
	"snapup/internal/platform/deployment"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
	"snapup/internal/platform/mysqlx"
)

// Role says what a user may do.
type Role string

// The roles.
const (
	Shopper Role = "shopper"
	// Cashier may redeem at their shops, and do nothing else of the staff's.
	Cashier  Role = "cashier"
	Merchant Role = "merchant"
	Admin    Role = "admin"
)

// hasShops reports whether the role is limited to some shops.
func (r Role) hasShops() bool { return r == Merchant || r == Cashier }

// speaksForShops reports whether shoppers are told of the role, beside what its holder writes.
func (r Role) speaksForShops() bool { return r == Merchant || r == Admin }

// Staff is a user with the role and shops that MySQL gives them.
type Staff struct {
	ID   ident.User
	Role Role
	// Shops are those that a merchant or a cashier works for. An admin has none, and may manage every shop.
	Shops []int64

	hasPassword, hasNoPhone bool
}

// MayManage fails with fault.ErrForbidden unless this person is an admin, or a merchant of the shop.
func (s Staff) MayManage(shopID int64) error {
	if s.Role == Admin || (s.Role == Merchant && slices.Contains(s.Shops, shopID)) {
		return nil
	}
	return fault.ErrForbidden
}

// MayRedeemAt reports whether this person may manage the shop, or is one of its cashiers.
func (s Staff) MayRedeemAt(shopID int64) bool {
	return s.MayManage(shopID) == nil || (s.Role == Cashier && slices.Contains(s.Shops, shopID))
}

const (
	roleCacheTime = 500 * time.Millisecond // a change of role takes effect within a second
	roleCacheSize = 10_000
)

// Roles looks up what users may do.
type Roles struct {
	// Guard may be nil. It keeps the roles in a database that has gone back from counting.
	Guard *deployment.Guard
	// IsDemo lets the demo's made-up accounts have their roles.
	IsDemo bool

	db    *sqlx.DB
	cache localcache.Cache[ident.User, Staff]
	// crowd is for the reads that each of a crowd makes once, and that a cache would therefore not save.
	crowd *batch.Batcher[staffLookup]
}

// NewRoles makes the service. Close must follow.
func NewRoles(db *sqlx.DB) *Roles {
	r := &Roles{db: db, cache: localcache.Expiring[ident.User, Staff](roleCacheSize, roleCacheTime)}
	r.crowd = batch.New(lookupLimits, r.lookUp)
	return r
}

// Of returns a user's role and shops. A user without a row, such as one that a load test made up, is a shopper.
func (r *Roles) Of(ctx context.Context, userID ident.User) (Staff, error) {
	return r.cache.Get(ctx, userID, otter.LoaderFunc[ident.User, Staff](r.load))
}

// OfLogin is Of for the user's login with this token. A remembered login is a shopper's, whoever holds it.
func (r *Roles) OfLogin(ctx context.Context, userID ident.User, token string) (Staff, error) {
	if IsRemembered(token) {
		return Staff{ID: userID, Role: Shopper}, nil
	}
	return r.Of(ctx, userID)
}

// Close stops the cache's clean-up.
func (r *Roles) Close() { r.cache.StopAllGoroutines() }

// staffLookup is the question what the user with this id may do, in a batch.
type staffLookup struct {
	Staff
	err error
}

func (r *Roles) load(ctx context.Context, userID ident.User) (Staff, error) {
	lookups := []staffLookup{{ID: userID}}
	err := r.lookUp(ctx, lookups)
	return lookups[0].Staff, cmp.Or(err, lookups[0].err)
}

func (r *Roles) lookUp(ctx context.Context, lookups []staffLookup) error {
	ids := make([]int64, len(lookups))
	for i, lookup := range lookups {
		ids[i] = int64(lookup.ID)
	}
	var rows []struct {
		ID       ident.User `db:"id"`
		Role     Role       `db:"role"`
		ShopID   int64      `db:"shop_id"`
		Password string     `db:"password"`
		NoPhone  bool       `db:"no_phone"`
	}
	// Most users are shoppers with a phone and no password, whose rows would say nothing.
	err := mysqlx.SelectIn(ctx, r.db, &rows, `
		SELECT u.id, u.role, COALESCE(s.shop_id, 0) AS shop_id, COALESCE(u.password, '') AS password,
			u.phone IS NULL AS no_phone
		FROM tb_user u FORCE INDEX (PRIMARY) LEFT JOIN tb_shop_staff s ON s.user_id = u.id
		WHERE u.id IN (?) AND (u.role <> 'shopper' OR u.password <> '' OR u.phone IS NULL) AND (? OR NOT u.made_up)`,
		ids, r.IsDemo)
	if err != nil {
		return err
	}
	found := make(map[ident.User]Staff, len(rows))
	for _, row := range rows {
		staff := Staff{
			ID: row.ID, Role: row.Role, Shops: found[row.ID].Shops,
			hasPassword: isHash(row.Password), hasNoPhone: row.NoPhone,
		}
		if row.ShopID != 0 {
			staff.Shops = append(staff.Shops, row.ShopID)
		}
		found[row.ID] = staff
	}
	checkGuard := sync.OnceValue(func() error { return r.Guard.Check(ctx, r.db) })
	for i := range lookups {
		lookup := &lookups[i]
		lookup.Role = Shopper
		if staff, exists := found[lookup.ID]; exists {
			lookup.Staff = staff
		}
		if lookup.Role != Shopper {
			lookup.err = checkGuard()
		}
	}
	return nil
}
