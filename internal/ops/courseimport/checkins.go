package courseimport

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/account"
	"snapup/internal/platform/ident"
)

// The two spellings of a month's bitmap.
var checkInKeys = []*regexp.Regexp{
	regexp.MustCompile(`^sign:(?P<user>\d+):(?P<year>2[01]\d\d)(?P<month>\d\d)$`),
	regexp.MustCompile(`^sign:(?P<year>2[01]\d\d):(?P<month>\d\d):(?P<user>\d+)$`),
}

type bitmap struct {
	key    string
	userID ident.User
	month  time.Time
}

func parseBitmapKey(key string) (bitmap, bool) {
	for _, spelling := range checkInKeys {
		if parts := spelling.FindStringSubmatch(key); parts != nil {
			part := func(name string) string { return parts[spelling.SubexpIndex(name)] }
			userID, userErr := strconv.ParseInt(part("user"), 10, 64)
			month, monthErr := time.Parse("200601", part("year")+part("month"))
			return bitmap{key, ident.User(userID), month}, userErr == nil && monthErr == nil && month.Year() <= 2155 // the last YEAR
		}
	}
	return bitmap{}, false
}

func (im Importer) importCheckIns(ctx context.Context, keys []string, report *Report) error {
	byUser := map[ident.User][]bitmap{}
	for _, key := range keys {
		if found, ok := parseBitmapKey(key); ok {
			byUser[found.userID] = append(byUser[found.userID], found)
		} else {
			report.skip(key, "it is neither sign:{user}:{yyyyMM} nor sign:{yyyy}:{MM}:{user}")
		}
	}
	// A user's bitmaps stay together, so that a day in both spellings is seen to be one.
	for userIDs := range slices.Chunk(slices.Sorted(maps.Keys(byUser)), chunkSize/10) {
		users, err := account.UsersByID(ctx, im.DB, userIDs)
		if err != nil {
			return err
		}
		var bitmaps []bitmap
		for _, userID := range userIDs {
			for _, b := range byUser[userID] {
				if _, known := users[userID]; known {
					bitmaps = append(bitmaps, b)
				} else {
					report.skip(b.key, "there is no such user")
				}
			}
		}
		days, err := im.readBitmaps(ctx, bitmaps, report)
		if err != nil {
			return err
		}
		if err := im.storeCheckIns(ctx, userIDs, days, report); err != nil {
			return err
		}
	}
	return nil
}

func (im Importer) readBitmaps(ctx context.Context, bitmaps []bitmap, report *Report) (days []account.CheckInDay, err error) {
	pipe := im.Redis.Pipeline()
	replies := make([]*redis.IntSliceCmd, len(bitmaps))
	for i, b := range bitmaps {
		replies[i] = pipe.BitFieldRO(ctx, b.key, "u32", 0)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, b := range bitmaps {
		fields, err := replies[i].Result()
		if redis.HasErrorPrefix(err, "WRONGTYPE") {
			report.skip(b.key, "it is not a bitmap")
			continue
		} else if err != nil {
			return nil, err
		}
		for bit := range 32 {
			switch day := b.month.AddDate(0, 0, bit); {
			case fields[0]&(1<<(31-bit)) == 0:
			case day.Month() != b.month.Month():
				report.skip(b.key, "the month has no day %d", bit+1)
			default:
				days = append(days, account.CheckInDay{UserID: b.userID, Date: day})
			}
		}
	}
	return days, nil
}

func (im Importer) storeCheckIns(ctx context.Context, userIDs []ident.User, days []account.CheckInDay, report *Report) error {
	stored, err := account.CheckInsOf(ctx, im.DB, userIDs)
	if err != nil {
		return err
	}
	known := map[account.CheckInDay]bool{} // both sources give midnight in UTC
	for _, day := range stored {
		known[day] = true
	}
	var fresh []account.CheckInDay
	for _, day := range days {
		if !known[day] {
			known[day], fresh = true, append(fresh, day)
		}
	}
	report.CheckIns.Imported += len(fresh)
	report.CheckIns.Known += len(days) - len(fresh)
	if im.DryRun {
		return nil
	}
	for chunk := range slices.Chunk(fresh, chunkSize) {
		if err := im.CheckIns.Record(ctx, chunk); err != nil {
			return err
		}
	}
	return nil
}
