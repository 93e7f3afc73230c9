package inventory

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/redisx"
)

// These functions read Redis as it is, whatever its epoch and whether or not MySQL knows the sales. They are for the
// times when MySQL cannot be trusted to say what Redis holds.

const keysPerScan = 5000

// streamKeyName matches a ledger's key and the keys of a sale's settings and buyers.
var streamKeyName = regexp.MustCompile(`^\{(stream\.orders(?:\.\d+)?)\}:(?:ledger(?::2)?|sale:(\d+)(?::buyers)?)$`)

// Leftovers are the streams and sales of which Redis holds anything.
type Leftovers struct {
	// Epochs has each stream's epoch by its ledger, or 0 if it has none.
	Epochs map[Stream]int64
	// Sales is keyed by id and stream alone.
	Sales map[SaleRef]LeftoverSale
}

// Sale returns what Redis holds of a sale, in whichever epoch.
func (l Leftovers) Sale(ref SaleRef) (sale LeftoverSale, found bool) {
	sale, found = l.Sales[SaleRef{ID: ref.ID, Stream: ref.Stream}]
	return sale, found
}

// LeftoverSale is a sale as Redis has it. Its version is 0 if Redis has no settings for it.
type LeftoverSale struct {
	Settings
	LimitPerUser int64
	// Epoch is the one in which it was loaded.
	Epoch int64
	// AddsUp is set if it is not being loaded, and its stock, buyers and offers make up its total.
	AddsUp bool
}

// FindLeftovers scans every master.
func (s RedisStore) FindLeftovers(ctx context.Context) (Leftovers, error) {
	found := Leftovers{Epochs: map[Stream]int64{}, Sales: map[SaleRef]LeftoverSale{}}
	var mu sync.Mutex
	err := redisx.EachMaster(ctx, s.client, func(ctx context.Context, master *redis.Client) error {
		keys := master.Scan(ctx, 0, "{"+FirstStream+"*", keysPerScan).Iterator()
		for key := range keys.Vals(ctx) {
			if parts := streamKeyName.FindStringSubmatch(key); parts != nil {
				mu.Lock()
				found.Epochs[Stream(parts[1])] = 0
				if parts[2] != "" {
					sale := SaleRef{ID: ident.Voucher(positiveOrZero(parts[2])), Stream: Stream(parts[1])}
					found.Sales[sale] = LeftoverSale{}
				}
				mu.Unlock()
			}
		}
		return keys.Err()
	})
	if err != nil {
		return found, err
	}
	for stream := range found.Epochs {
		found.Epochs[stream], err = s.client.HGet(ctx, stream.ledgerKey(), "epoch").Int64()
		if redisx.IgnoreNil(err) != nil {
			return found, err
		}
	}
	for sale := range found.Sales {
		found.Sales[sale], err = s.readLeftoverSale(ctx, sale)
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

func (s RedisStore) readLeftoverSale(ctx context.Context, sale SaleRef) (LeftoverSale, error) {
	pipe := s.client.TxPipeline()
	hash := pipe.HGetAll(ctx, sale.hashKey())
	held, offered := pipe.HLen(ctx, sale.buyersKey()), pipe.ZCard(ctx, sale.offersKey())
	_, err := pipe.Exec(ctx)
	number := func(field string) int64 { return positiveOrZero(hash.Val()[field]) }
	units := number("stock") + held.Val() + offered.Val() + number("outside")
	return LeftoverSale{
		Version:      number("version"),
		Total:        number("total"),
		Begin:        time.UnixMilli(number("begin")),
		End:          time.UnixMilli(number("end")),
		Paused:       number("paused") == 1,
		OfferSeconds: number("offerMs") / 1000,
		LimitPerUser: max(1, number("limit")),
		Epoch:        number("epoch"),
		AddsUp:       number("version") > 0 && hash.Val()["loader"] == "" && units == number("total"),
	}, err
}
