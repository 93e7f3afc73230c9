package feed

import (
	"cmp"
	"math"
	"time"
)

// position is a place in a feed. A feed runs from its top down, by falling time and then by falling post id.
type position struct {
	millis, postID int64
}

// maxMillis is the latest time that a TIMESTAMP column holds.
const maxMillis = math.MaxInt32 * 1000

func positionOf(post Post) position { return position{post.CreateTime.UnixMilli(), post.ID} }

// topOfMillisecond returns the position above every post of that millisecond.
func topOfMillisecond(millis int64) position { return position{min(millis, maxMillis), math.MaxInt64} }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.millis, other.millis), cmp.Compare(p.postID, other.postID))
}

func (p position) isBelow(other position) bool { return p.compare(other) < 0 }

func (p position) time() time.Time { return time.UnixMilli(p.millis) }

func idsOf(posts []position) []int64 {
	ids := make([]int64, len(posts))
	for i, post := range posts {
		ids[i] = post.postID
	}
	return ids
}
