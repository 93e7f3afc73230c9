package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
	"snapup/internal/reviews/shop"
)

// minTimeLeft is how long a sale must still run to count as running. With less, it could end while a newcomer is trying
// it.
const minTimeLeft = 30 * time.Minute

type listedSale struct {
	ID                 ident.Voucher
	Stock              int64
	Title              string
	Paused             bool
	BeginTime, EndTime time.Time
}

// renewSales creates each planned sale that is not running, and returns the id of the first. That one is suggested to
// the newcomer, so it is also created again if it is sold out, paused or not yet open.
func (s Seeder) renewSales(ctx context.Context) (openID ident.Voucher, err error) {
	admin, err := s.logIn(ctx, account.Appointment{Phone: neighbourhood.People[0].Phone})
	if err != nil {
		return 0, err
	}
	for i, planned := range neighbourhood.Sales {
		shopID, err := s.shopID(ctx, planned.Shop)
		if err != nil {
			return 0, err
		}
		var listed []listedSale
		if err := admin.callWithRetry(ctx, fmt.Sprintf("GET /voucher/list/%d", shopID), nil, &listed); err != nil {
			return 0, err
		}
		var id ident.Voucher
		found := slices.IndexFunc(listed, func(sale listedSale) bool {
			buyable := sale.Stock > 0 && !sale.Paused && sale.BeginTime.Before(time.Now())
			return sale.Title == planned.Fields["title"] && time.Until(sale.EndTime) > minTimeLeft && (buyable || i > 0)
		})
		if found >= 0 {
			id = listed[found].ID
		} else {
			id, err = s.openSale(ctx, admin, shopID, planned)
			if err != nil {
				return 0, err
			}
		}
		if i == 0 {
			openID = id
		}
	}
	return openID, nil
}

// shopID finds a planned shop by its name. If someone has renamed it, it returns the oldest shop instead.
func (s Seeder) shopID(ctx context.Context, key string) (int64, error) {
	var name string
	for _, planned := range neighbourhood.Shops {
		if planned.Pictures[0] == key {
			name, _ = planned.Fields["name"].(string)
		}
	}
	id, err := shop.IDByName(ctx, s.DB, name)
	if err != nil || id != 0 {
		return id, err
	}
	return shop.OldestID(ctx, s.DB)
}

func (s Seeder) openSale(
	ctx context.Context, admin caller, shopID int64, planned plannedSale,
) (id ident.Voucher, err error) {
	begin := time.Now().Truncate(time.Minute).Add(time.Duration(planned.OpensInMinutes) * time.Minute)
	err = admin.callWithRetry(ctx, "POST /voucher/seckill", planned.Fields.with(fields{
		"shopId": shopID, "stock": planned.Stock, "beginTime": begin,
		"endTime": begin.Add(time.Duration(planned.Hours) * time.Hour),
	}), &id)
	if err != nil {
		return 0, err
	}
	buying, ctx := errgroup.WithContext(ctx)
	buying.SetLimit(crowdInFlight)
	for range planned.Sold {
		buying.Go(func() error {
			buyer, err := madeUpBuyer(ctx, s.API, s.Sessions)
			if err != nil {
				return err
			}
			return buyer.callWithRetry(ctx, purchaseRoute(id), nil, nil)
		})
	}
	return id, buying.Wait()
}
