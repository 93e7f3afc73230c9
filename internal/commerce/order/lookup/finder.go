// Package lookup finds orders for buyers and staff, whether they are still queued in Redis or stored in MySQL.
//
// It always asks Redis first and MySQL second. That is the way orders travel, so none is missed in between.
// When it cannot be sure that an order does not exist, it says that it cannot tell.
//
// Buyers who ask at the same time share their calls to each store. Each call starts after they have asked, and nothing
// about an order is kept between calls, so no answer is stale.
package lookup

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/maypok86/otter/v2"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/commerce/sale"
	"snapup/internal/commerce/voucher"
	"snapup/internal/platform/batch"
	"snapup/internal/platform/concurrency"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/localcache"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

const (
	// A crowd's orders are all for the same few vouchers, so what they are for is read at most once a second.
	goodsLifetime  = time.Second
	goodsCacheSize = 10_000
	goodsTimeout   = 5 * time.Second
)

var (
	queuedLimits = batch.Limits{Size: 1000, Queued: 20, Wait: time.Second, Timeout: streamTimeout}
	// orderLimits leave time to answer from Redis within the 2 s that the pages wait, should MySQL be silent.
	orderLimits = batch.Limits{Size: 1000, Queued: 20, Wait: 700 * time.Millisecond, Timeout: 1200 * time.Millisecond}
	saleLimits  = batch.Limits{Size: 1000, Queued: 20, Wait: 2 * time.Second, Timeout: 5 * time.Second}
	pageLimits  = concurrency.Limits{Capacity: 64, MaxWait: 5 * time.Second, MaxQueueDelay: time.Second}
)

// Finder finds orders.
type Finder struct {
	db        *sqlx.DB
	redis     inventory.RedisStore
	directory *sale.Directory
	goods     localcache.Cache[ident.Voucher, order.Goods]

	queuedQueries *batch.Batcher[queuedQuery]
	orderQueries  *batch.Batcher[orderQuery]
	saleQueries   *batch.Batcher[saleQuery]
	pageReaders   *concurrency.Limiter
}

// NewFinder makes a Finder. Close must follow.
func NewFinder(db *sqlx.DB, redis inventory.RedisStore, directory *sale.Directory) *Finder {
	goods := localcache.Expiring[ident.Voucher, order.Goods](goodsCacheSize, goodsLifetime)
	f := &Finder{db: db, redis: redis, directory: directory, goods: goods}
	f.pageReaders = concurrency.NewLimiter(pageLimits)
	f.queuedQueries = batch.New(queuedLimits, f.answerQueuedQueries)
	f.orderQueries = batch.New(orderLimits, f.answerOrderQueries)
	f.saleQueries = batch.New(saleLimits, f.answerSaleQueries)
	return f
}

// Close stops the cache's clean-up.
func (f *Finder) Close() { f.goods.StopAllGoroutines() }

// AddGoods fills in what each order is for. An order whose voucher is gone keeps empty Goods.
func (f *Finder) AddGoods(ctx context.Context, records []order.Record) error {
	ids := slicex.Keys(records, func(r order.Record) ident.Voucher { return r.VoucherID })
	goods, err := f.goods.BulkGet(ctx, ids, otter.BulkLoaderFunc[ident.Voucher, order.Goods](f.readGoods))
	for i := range records {
		records[i].Goods = goods[records[i].VoucherID]
	}
	return err
}

func (f *Finder) readGoods(ctx context.Context, ids []ident.Voucher) (map[ident.Voucher]order.Goods, error) {
	// Other callers wait for the same reading, so it must not end when the first of them gives up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), goodsTimeout)
	defer cancel()
	vouchers, err := voucher.ByID(ctx, f.db, ids)
	if err != nil {
		return nil, err
	}
	var shopIDs []int64
	for _, v := range vouchers {
		shopIDs = append(shopIDs, v.ShopID)
	}
	shopNames, err := shop.NamesByID(ctx, f.db, shopIDs)
	if err != nil {
		return nil, err
	}
	goods := make(map[ident.Voucher]order.Goods, len(vouchers))
	for id, v := range vouchers {
		goods[id] = order.Goods{
			Title:       v.Title,
			ShopID:      v.ShopID,
			ShopName:    shopNames[v.ShopID],
			PayValue:    v.PayValue,
			ActualValue: v.ActualValue,
			Rules:       v.Rules,
			Terms:       v.Terms,
		}
	}
	return goods, nil
}
