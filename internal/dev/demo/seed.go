package demo

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/jmoiron/sqlx"

	"snapup/internal/account"
	"snapup/internal/commerce/waitlist"
	"snapup/internal/platform/calendar"
	"snapup/internal/platform/ident"
	"snapup/internal/platform/slicex"
	"snapup/internal/reviews/shop"
)

// Seeder puts the demo data into a running API and its stores.
type Seeder struct {
	API      http.Handler
	DB       *sqlx.DB
	Sessions *account.Sessions
	Waitlist waitlist.Service
}

// QuickStart is what a newcomer needs for a first purchase.
type QuickStart struct {
	*Guide
	// SaleID is a sale with units left, and Token is the login of someone who has bought nothing.
	SaleID ident.Voucher
	Token  string
}

// Prepare seeds a database that has no shops, and renews the demo's sales in one that was seeded before.
// It returns nil if the demo's admin is an admin no more.
func (s Seeder) Prepare(ctx context.Context) (*QuickStart, error) {
	oldestShop, err := shop.OldestID(ctx, s.DB)
	if err != nil {
		return nil, err
	}
	if oldestShop == 0 {
		if err := s.seed(ctx); err != nil {
			return nil, err
		}
	}
	guide, err := FindGuide(ctx, s.DB)
	if guide == nil {
		return nil, err
	}
	quickStart := &QuickStart{Guide: guide}
	quickStart.SaleID, err = s.renewSales(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.RenewDraw(ctx); err != nil {
		return nil, err
	}
	buyer, err := madeUpBuyer(ctx, s.API, s.Sessions)
	if err != nil {
		return nil, err
	}
	quickStart.Token = buyer.token
	// After Redis restarts, the sale is closed until it has been rebuilt. Its waiting list is busy for just as long, so
	// reading that waits for the sale without buying from it.
	return quickStart, retryWhileBusy(ctx, func() error {
		_, err := s.Waitlist.PlaceOf(quickStart.SaleID, buyer.userID)
		return err
	})
}

func (s Seeder) logIn(ctx context.Context, who account.Appointment) (caller, error) {
	user, err := account.Appoint(ctx, s.DB, shop.ExistingIDs, who)
	if err != nil {
		return caller{}, err
	}
	token, err := s.Sessions.Start(ctx, user)
	return caller{api: s.API, userID: user.ID, token: token}, err
}

// seeding is one run of seed. It keeps the first error, and makes no more calls after it.
type seeding struct {
	people map[string]caller
	shops  map[string]int64
	err    error
}

func (s *seeding) do(ctx context.Context, who, route string, body fields, result any) {
	if s.err == nil {
		s.err = s.people[who].callWithRetry(ctx, route, body, result)
	}
}

func (s Seeder) seed(ctx context.Context) (err error) {
	run := &seeding{people: map[string]caller{}, shops: map[string]int64{}}
	for _, person := range neighbourhood.People {
		run.people[person.Key], err = s.logIn(ctx, account.Appointment{Phone: person.Phone, Role: person.Role})
		if err != nil {
			return err
		}
	}
	for _, shop := range neighbourhood.Shops {
		var id int64
		run.do(ctx, "admin", "POST /shop", shop.Fields.with(fields{"images": picturePaths(shop.Pictures...)}), &id)
		run.shops[shop.Pictures[0]] = id
	}
	run.introducePeople(ctx)
	for _, post := range neighbourhood.Posts {
		run.publish(ctx, post)
	}
	run.sellVouchers(ctx)
	return run.err
}

func (s *seeding) introducePeople(ctx context.Context) {
	for _, person := range neighbourhood.People {
		s.do(ctx, person.Key, "PUT /user/me", fields{
			"nickName": person.NickName, "icon": picturePaths(person.Icon),
			"introduce": person.Introduce, "city": "杏花里",
		}, nil)
		for _, other := range person.Follows {
			s.do(ctx, person.Key, fmt.Sprintf("PUT /follow/%d/true", s.people[other].userID), nil, nil)
		}
		if shopIDs := s.idsOfShops(person.Shops); len(shopIDs) > 0 {
			s.do(ctx, "admin", "PUT /admin/staff", fields{"phone": person.Phone, "shopIds": shopIDs}, nil)
		}
	}
}

func (s *seeding) idsOfShops(keys []string) []int64 {
	return slicex.Map(keys, func(key string) int64 { return s.shops[key] })
}

func (s *seeding) publish(ctx context.Context, post plannedPost) {
	var postID, commentID int64
	s.do(ctx, post.By, "POST /blog", fields{
		"shopId": s.shops[post.Shop], "title": post.Title,
		"content": post.Content, "images": picturePaths(post.Pictures...),
	}, &postID)
	for _, fan := range post.Likes {
		s.do(ctx, fan, fmt.Sprintf("PUT /blog/like/%d", postID), nil, nil)
	}
	for _, comment := range post.Comments {
		body := fields{"blogId": postID, "content": comment.Content}
		if comment.Answers {
			body["answerId"] = commentID
		}
		s.do(ctx, comment.By, "POST /blog-comments", body, &commentID)
	}
}

func (s *seeding) sellVouchers(ctx context.Context) {
	for _, voucher := range neighbourhood.Vouchers {
		var voucherID ident.Voucher
		terms := fields{"shopId": s.shops[voucher.Shop], "shopIds": s.idsOfShops(voucher.AlsoAt)}
		if voucher.ValidForDays > 0 {
			terms["validUntil"] = calendar.Now().AddDate(0, 0, voucher.ValidForDays).Format(time.DateOnly)
		}
		s.do(ctx, "admin", "POST /voucher", voucher.Fields.with(terms), &voucherID)
		for _, buyer := range voucher.Buyers {
			var orderID string
			s.do(ctx, buyer, fmt.Sprintf("POST /voucher-order/voucher/%d", voucherID), nil, &orderID)
			s.do(ctx, "merchant", "POST /admin/orders/"+orderID+"/mark-paid", fields{}, nil)
		}
	}
}
