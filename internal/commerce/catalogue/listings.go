package catalogue

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/input"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

const (
	// PageSize is the length of a page of vouchers.
	PageSize = 20

	shopListLifetime = 10 * time.Minute
	// briefLifetime is for the lists that no write invalidates in full: they show a shop's name or depend on the clock.
	briefLifetime = time.Second
	// newVouchersAllowed is how far past the cached highest id a voucher is still looked for.
	// It covers the vouchers that are created within briefLifetime.
	newVouchersAllowed = 1000
)

// Listing is a voucher as shoppers and staff see it.
type Listing struct {
	voucher.Voucher
	ShopName string       `json:"shopName,omitempty" doc:"Left out of a shop's own list."`
	Shops    []shop.Named `json:"shops,omitzero" doc:"shopIds, with their names. Left out of a shop's own list."`
	// Live is nil for an ordinary voucher.
	*sale.Live
}

// Listings reads vouchers. Its caches hold no stock, which is added as the sales' live figures change.
// The JSON that it returns is shared, and must not be changed.
type Listings struct {
	db   *sqlx.DB
	live *sale.LiveCache

	ofShop       *cache.Cache[int64, *cachedList]
	byID         *cache.Cache[ident.Voucher, *cachedList]
	currentPages *cache.Cache[int, *cachedList]
	highestID    *cache.Cache[int, ident.Voucher]
}

// NewListings makes the Listings. shopMayExist keeps made-up shop ids away from MySQL.
func NewListings(
	db *sqlx.DB, hub *cache.Hub, live *sale.LiveCache, shopMayExist func(context.Context, int64) (bool, error),
) *Listings {
	l := &Listings{db: db, live: live}
	l.ofShop = cache.New(hub, cache.Options[int64, *cachedList]{
		Name: "vouchers-of-shop", Lifetime: shopListLifetime, Load: l.loadOfShop, MayExist: shopMayExist,
	})
	l.byID = cache.New(hub, cache.Options[ident.Voucher, *cachedList]{
		Name: "voucher", Lifetime: briefLifetime, Load: l.loadOne, MayExist: l.voucherMayExist,
	})
	l.currentPages = cache.New(hub, cache.Options[int, *cachedList]{
		Name: "current-sales", Lifetime: briefLifetime, Load: l.loadCurrentPage,
	})
	l.highestID = cache.New(hub, cache.Options[int, ident.Voucher]{
		Name: "voucher-highest-id", Lifetime: briefLifetime, Load: l.loadHighestID,
	})
	return l
}

// OfShopJSON returns the Listing of each voucher that a shop lists, encoded.
func (l *Listings) OfShopJSON(ctx context.Context, shopID int64) ([]byte, error) {
	return cachedWithStock(ctx, l, l.ofShop, shopID)
}

// JSON returns the Listing of one voucher, encoded. It finds a withdrawn one, but not a draft.
func (l *Listings) JSON(ctx context.Context, id ident.Voucher) ([]byte, error) {
	listOfOne, err := cachedWithStock(ctx, l, l.byID, id)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(listOfOne, emptyList) {
		return nil, voucher.ErrNotFound
	}
	return listOfOne[1 : len(listOfOne)-1], nil
}

// CurrentSalesJSON returns a page of the flash sales that have not ended, with the earliest start first, encoded.
func (l *Listings) CurrentSalesJSON(ctx context.Context, page int) ([]byte, error) {
	offset, err := input.Offset(page, PageSize)
	if err != nil {
		return nil, err
	}
	return cachedWithStock(ctx, l, l.currentPages, offset)
}

// invalidate must follow every write of a voucher, even one whose commit failed, since that may have gone through.
func (l *Listings) invalidate(ctx context.Context, id ident.Voucher, shopIDs []int64) {
	l.ofShop.Invalidate(ctx, shopIDs...)
	l.byID.Invalidate(ctx, id)
	l.currentPages.Invalidate(ctx, 0)
}

func cachedWithStock[K comparable](
	ctx context.Context, l *Listings, from *cache.Cache[K, *cachedList], key K,
) ([]byte, error) {
	list, _, err := from.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return list.encodeWithStock(ctx, l.live)
}

// ByID returns those of the vouchers that exist, in the order given and from no cache.
func (l *Listings) ByID(ctx context.Context, ids []ident.Voucher) ([]Listing, error) {
	listings, err := l.read(ctx, ids)
	if err != nil {
		return nil, err
	}
	return l.WithLiveStock(ctx, listings)
}

// WithLiveStock returns a copy of listings that has each flash sale's stock and times.
func (l *Listings) WithLiveStock(ctx context.Context, listings []Listing) ([]Listing, error) {
	stock, err := l.live.Snapshot(ctx, saleIDsAmong(listings))
	return withStock(listings, &stock), err
}

func saleIDsAmong(listings []Listing) (ids []ident.Voucher) {
	for _, listing := range listings {
		if listing.Type == voucher.FlashSale {
			ids = append(ids, listing.ID)
		}
	}
	return ids
}

func withStock(listings []Listing, stock *sale.Snapshot) []Listing {
	return slicex.Map(listings, func(listing Listing) Listing {
		listing.Live = stock.Of(listing.ID)
		return listing
	})
}

func (l *Listings) voucherMayExist(ctx context.Context, id ident.Voucher) (bool, error) {
	highest, _, err := l.highestID.Get(ctx, 0)
	return id > 0 && id <= highest+newVouchersAllowed, err
}

func (l *Listings) loadHighestID(ctx context.Context, _ int) (id ident.Voucher, found bool, err error) {
	id, err = voucher.HighestID(ctx, l.db)
	return id, true, err
}

func (l *Listings) loadOfShop(ctx context.Context, shopID int64) (list *cachedList, found bool, err error) {
	vouchers, err := voucher.ListedByShop(ctx, l.db, shopID)
	if err != nil {
		return nil, false, err
	}
	listings, err := l.listingsOf(ctx, vouchers)
	return &cachedList{listings: listings}, true, err
}

func (l *Listings) loadOne(ctx context.Context, id ident.Voucher) (list *cachedList, found bool, err error) {
	listings, err := l.read(ctx, []ident.Voucher{id})
	listings = slices.DeleteFunc(listings, func(listing Listing) bool { return listing.Draft })
	return &cachedList{listings: listings}, true, err
}

func (l *Listings) loadCurrentPage(ctx context.Context, offset int) (list *cachedList, found bool, err error) {
	saleIDs, err := inventory.CurrentSaleIDs(ctx, l.db)
	if err != nil {
		return nil, false, err
	}
	// A withdrawn sale is soon finished, so few of these are unlisted, and the first chunk nearly always fills a page.
	pageEnd := offset + PageSize
	var listed []ident.Voucher
	for chunk := range slices.Chunk(saleIDs, pageEnd+PageSize) {
		summaries, err := voucher.Summaries(ctx, l.db, chunk)
		if err != nil {
			return nil, false, err
		}
		for _, id := range chunk {
			if summary, exists := summaries[id]; exists && !summary.Unlisted {
				listed = append(listed, id)
			}
		}
		if len(listed) >= pageEnd {
			break
		}
	}
	listings, err := l.read(ctx, listed[min(offset, len(listed)):min(pageEnd, len(listed))])
	return &cachedList{listings: listings}, true, err
}

// read returns those of the vouchers that exist, in the order given, with their shops' names.
func (l *Listings) read(ctx context.Context, ids []ident.Voucher) ([]Listing, error) {
	byID, err := voucher.ByID(ctx, l.db, ids)
	if err != nil {
		return nil, err
	}
	var vouchers []voucher.Voucher
	for _, id := range ids {
		if v, exists := byID[id]; exists {
			vouchers = append(vouchers, v)
		}
	}
	listings, err := l.listingsOf(ctx, vouchers)
	if err != nil {
		return nil, err
	}
	shopIDs := slices.Concat(slicex.Map(vouchers, voucher.Voucher.Shops)...)
	slices.Sort(shopIDs)
	shopNames, err := shop.NamesByID(ctx, l.db, slices.Compact(shopIDs))
	for i := range listings {
		listings[i].Shops = shop.WithNames(listings[i].ShopIDs, shopNames)
		listings[i].ShopName = shopNames[listings[i].ShopID]
	}
	return listings, err
}

// listingsOf sets each voucher's type by whether it has a sale. In a database from the course the two can disagree.
func (l *Listings) listingsOf(ctx context.Context, vouchers []voucher.Voucher) ([]Listing, error) {
	ids := slicex.Map(vouchers, func(v voucher.Voucher) ident.Voucher { return v.ID })
	isSale, err := inventory.FlashSalesAmong(ctx, l.db, ids)
	return slicex.Map(vouchers, func(v voucher.Voucher) Listing {
		v.Type = voucher.Ordinary
		if isSale[v.ID] {
			v.Type = voucher.FlashSale
		}
		return Listing{Voucher: v}
	}), err
}
