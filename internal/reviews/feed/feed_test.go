package feed_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"snapup/internal/account"
	"snapup/internal/platform/cache"
	"snapup/internal/platform/fault"
	"snapup/internal/platform/ident"
	"snapup/internal/reviews/blog"
	"snapup/internal/reviews/feed"
	"snapup/internal/reviews/follow"
	"snapup/internal/testing/apptest"
	"snapup/internal/testing/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// site is a running API on which reader follows author.
type site struct {
	*apptest.Stack
	t              *testing.T
	api            *apptest.API
	shopID         int64
	reader, author apptest.Person
}

func newSite(t *testing.T) site {
	t.Parallel()
	return siteOn(t, apptest.New(t))
}

func siteOn(t *testing.T, stack *apptest.Stack) site {
	s := site{
		Stack: stack, t: t, shopID: stack.Shop(), api: stack.StartAPI(),
		reader: stack.Person(account.Shopper), author: stack.Person(account.Shopper),
	}
	s.follow(s.author, true)
	return s
}

func (s site) follow(author apptest.Person, follows bool) {
	s.api.Call(s.reader, fmt.Sprintf("PUT /follow/%d/%t", author.ID, follows), nil).OK()
}

func (s site) publish(author apptest.Person) int64 {
	return apptest.Data[int64](s.api.Call(author, "POST /blog", blog.Draft{ShopID: s.shopID, Title: "t", Content: "c"}))
}

// insert stores count posts of one millisecond without delivering them.
func (s site) insert(authorID ident.User, millis int64, count int) {
	row := fmt.Sprintf("(1, %d, 't', '', 'c', '%s')", authorID,
		time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000"))
	s.Exec(`INSERT INTO tb_blog (shop_id, user_id, title, images, content, create_time) VALUES ` + row +
		strings.Repeat(","+row, count-1))
}

// scroll reads a whole feed as the course's page does, and calls between after each page.
func (s site) scroll(who apptest.Person, between func(seen []int64)) (seen []int64) {
	for query := fmt.Sprint("&lastId=", time.Now().UnixMilli()+1); ; {
		answer := s.api.Call(who, "GET /blog/of/follow?"+query, nil).OK()
		if answer.Data == nil {
			return seen
		}
		page := apptest.Data[blog.Scroll](answer)
		for _, post := range page.List {
			if slices.Contains(seen, post.ID) {
				s.t.Fatalf("post %d came again after %v", post.ID, seen)
			}
			seen = append(seen, post.ID)
		}
		if between != nil {
			between(seen)
		}
		query = fmt.Sprintf("&offset=%d&lastId=%d", page.Offset, page.MinTime)
	}
}

func (s site) expect(who apptest.Person, want ...int64) {
	s.t.Helper()
	if got := s.scroll(who, nil); !slices.Equal(got, want) {
		s.t.Fatalf("want the feed %v, got %v", want, got)
	}
}

// recorded is the reader's feed by its definition.
func (s site) recorded() (ids []int64) {
	apptest.Must(s.t, s.DB.SelectContext(s.t.Context(), &ids, `
		SELECT id FROM tb_blog WHERE user_id IN (SELECT follow_user_id FROM tb_follow WHERE user_id = ?)
		ORDER BY create_time DESC, id DESC`, s.reader.ID))
	return ids
}

func (s site) awaitDelivery() {
	testkit.Eventually(s.t, "the outbox empties", func() bool {
		return s.Number(`SELECT COUNT(*) FROM tb_feed_outbox`) == 0
	})
}

func (s site) forget(pattern string) {
	for _, key := range s.Redis.Keys(s.t.Context(), pattern).Val() {
		s.Redis.Del(s.t.Context(), key)
	}
}

const longAgo = 1_700_000_000_000

func TestPostsArePushedAndLeaveWithTheirAuthor(t *testing.T) {
	s := newSite(t)
	stranger := s.Person(account.Shopper)
	s.expect(s.reader)
	first, others, second := s.publish(s.author), s.publish(stranger), s.publish(s.author)
	s.expect(s.reader) // nothing is pushed on the request
	s.StartWorker()
	s.awaitDelivery()
	s.expect(s.reader, second, first)
	s.expect(stranger)

	s.follow(stranger, true)
	s.expect(s.reader, second, others, first)
	s.api.Call(s.author, fmt.Sprint("DELETE /blog/", second), nil).OK()
	s.expect(s.reader, others, first)
	s.follow(s.author, false)
	s.expect(s.reader, others)

	// A push by a worker that read the followers before the unfollow.
	s.Redis.ZAdd(t.Context(), fmt.Sprint("inbox:", s.reader.ID), redis.Z{Score: longAgo, Member: first})
	s.expect(s.reader, others)

	for _, key := range append(s.Redis.Keys(t.Context(), "inbox:*").Val(), feed.Stream) {
		if ttl := s.Redis.TTL(t.Context(), key).Val(); ttl <= 0 {
			t.Errorf("%s has the lifetime %v", key, ttl)
		}
	}
}

func TestScrollingPassesTheCap(t *testing.T) {
	s := newSite(t)
	s.insert(s.author.ID, longAgo, 9)
	s.insert(s.author.ID, longAgo+1, feed.InboxCap+5)
	s.expect(s.reader, s.recorded()...)
	s.StartWorker()
	s.publish(s.author)
	s.awaitDelivery()
	if size := s.Redis.ZCard(t.Context(), fmt.Sprint("inbox:", s.reader.ID)).Val(); size != feed.InboxCap+1 {
		t.Fatalf("the inbox has %d members, its marker included", size)
	}
	s.expect(s.reader, s.recorded()...)
}

func TestMoreAuthorsThanTheCap(t *testing.T) {
	s := newSite(t)
	for author := range ident.User(feed.InboxCap + 10) {
		s.Exec(`INSERT INTO tb_follow (user_id, follow_user_id) VALUES (?, ?)`, s.reader.ID, 1000+author)
		s.insert(1000+author, longAgo+int64(author%3), 1+int(author%40/39))
	}
	s.expect(s.reader, s.recorded()...)
}

// The course set no limit on follows, so a reader who came from it may follow more authors than one query takes.
func TestMoreAuthorsThanOneQueryTakes(t *testing.T) {
	s := newSite(t)
	const first, last = 1000, 1000 + follow.MaxFollows + 10
	var rows []string
	for author := first; author <= last; author++ {
		rows = append(rows, fmt.Sprintf("(%d, %d)", s.reader.ID, author))
	}
	s.Exec(`INSERT INTO tb_follow (user_id, follow_user_id) VALUES ` + strings.Join(rows, ","))
	for millis := range int64(2) {
		for _, author := range []ident.User{last, first, last - 11, last - 10, last - 12, last + 1} {
			s.insert(author, longAgo+millis, 1)
		}
	}
	s.expect(s.reader, s.recorded()...)
	withoutBookmarks := s.scroll(s.reader, func([]int64) { s.forget("inbox:*") })
	testkit.Equal(t, "the feed", withoutBookmarks, s.recorded())
}

func TestScrollingNeverRepeatsOrSkips(t *testing.T) {
	s := newSite(t)
	authors := []ident.User{s.author.ID, 1001, 1002, 1003}
	s.Exec(`INSERT INTO tb_follow (user_id, follow_user_id) VALUES (?, 1001), (?, 1002)`, s.reader.ID, s.reader.ID)
	rapid.Check(t, func(t *rapid.T) {
		s.Exec(`DELETE FROM tb_blog`)
		s.forget("inbox:*")
		for range rapid.IntRange(0, 5).Draw(t, "bursts") {
			s.insert(rapid.SampledFrom(authors).Draw(t, "author"), longAgo+rapid.Int64Range(0, 2).Draw(t, "millis"),
				rapid.IntRange(1, 4).Draw(t, "posts"))
		}
		want, redisForgets := s.recorded(), rapid.Bool().Draw(t, "redisForgets")
		got := s.scroll(s.reader, func(seen []int64) {
			switch {
			case !rapid.Bool().Draw(t, "disturb"):
			case redisForgets:
				s.forget("inbox:*")
			default:
				gone := rapid.SampledFrom(want).Draw(t, "deleted")
				s.Exec(`DELETE FROM tb_blog WHERE id = ?`, gone)
				want = slices.DeleteFunc(want, func(id int64) bool { return id == gone && !slices.Contains(seen, id) })
			}
		})
		if !slices.Equal(got, want) {
			t.Fatalf("want %v, got %v", want, got)
		}
	})
}

func TestAnyCursorIsAnsweredOrRefusedByName(t *testing.T) {
	s := newSite(t)
	s.insert(s.author.ID, longAgo, 3)
	s.api.Call(s.reader, "GET /blog/of/follow", nil).Refused(fault.Invalid, "lastId")
	edges := rapid.SampledFrom([]int64{0, 1, 2, 999, 1000, longAgo, math.MaxInt32*1000 + 1, math.MaxInt64})
	number := rapid.OneOf(edges, rapid.Int64())
	rapid.Check(t, func(t *rapid.T) {
		lastID, offset := number.Draw(t, "lastId"), number.Draw(t, "offset")
		answer := s.api.Call(s.reader, fmt.Sprintf("GET /blog/of/follow?lastId=%d&offset=%d", lastID, offset), nil)
		valid := lastID >= 0 && offset >= 0 && offset <= 1_000_000
		hasPosts := valid && (lastID > longAgo || (lastID == longAgo && offset < 3))
		if answer.Success != valid || (!valid && answer.Code != fault.Invalid) || (answer.Data != nil) != hasPosts {
			t.Fatal(answer.Body)
		}
	})
}

func FuzzCursor(f *testing.F) {
	const millis = 1_700_000_000_000
	f.Add(int64(millis), 1)
	f.Add(int64(math.MaxInt64), 1_000_000)
	f.Add(int64(0), -1)
	stack := apptest.New(f)
	stack.Exec(`INSERT INTO tb_follow (user_id, follow_user_id) VALUES (1, 2)`)
	site{Stack: stack}.insert(2, millis, 3)
	feeds := feed.Feeds{DB: stack.DB, Cache: cache.NewHub(stack.Redis, zerolog.Nop()), Posts: blog.Finder{DB: stack.DB}}
	f.Fuzz(func(t *testing.T, lastID int64, offset int) {
		ids, _, err := feeds.Page(t.Context(), 1, feed.Cursor{Millis: lastID, Offset: offset})
		want := []int64{3, 2, 1}
		switch {
		case lastID < 0 || offset < 0 || offset > 1_000_000:
			testkit.Equal(t, "the refusal", fault.CodeOf(err), fault.Invalid)
			return
		case lastID < millis:
			want = nil
		case lastID == millis:
			want = want[min(offset, len(want)):]
		}
		want = want[:min(feed.PageSize, len(want))]
		if err != nil || !slices.Equal(ids, want) {
			t.Fatalf("want %v, got %v and %v", want, ids, err)
		}
	})
}
