package inventory

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/orderid"
)

// RequestKeyLife is how long a purchase that is repeated with its idempotency key gets its first answer.
const RequestKeyLife = 24 * time.Hour

// RequestKey is a hash of the idempotency key of a purchase, or 0 if the purchase had none. It is only ever compared
// with the keys of the same buyer.
type RequestKey int64

// RequestKeyOf hashes an idempotency key, which may be empty.
func RequestKeyOf(key string) RequestKey {
	if key == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(key))
	return RequestKey(binary.BigEndian.Uint64(sum[:])>>1 | 1) //nolint:gosec // the shift makes it fit
}

// requestFields are a win's field and value in the stream's hash of requests, as lua/purchase.lua writes them.
func (w Win) requestFields(epoch int64) []any {
	return []any{
		fmt.Sprintf("%d:%d", w.UserID, w.RequestKey),
		fmt.Sprintf("%d:%d%s:%d", epoch, w.VoucherID, w.Unit.suffix(), w.OrderID),
	}
}

// ForgetOldRequests looks at one page of a stream's idempotency keys, and deletes those that have outlived
// RequestKeyLife by now. It returns the cursor of the next page.
func (s RedisStore) ForgetOldRequests(
	ctx context.Context, stream Stream, cursor uint64, now time.Time,
) (uint64, error) {
	fields, next, err := s.client.HScan(ctx, stream.requestsKey(), cursor, "", chunkSize).Result()
	var old []string
	for pair := range slices.Chunk(fields, 2) {
		_, orderText, _ := strings.CutLast(pair[1], ":")
		orderID := ident.Order(positiveOrZero(orderText))
		if now.Sub(orderid.Time(orderID)) > RequestKeyLife+acceptedWithin {
			old = append(old, pair[0])
		}
	}
	if len(old) == 0 {
		return next, err
	}
	return next, s.client.HDel(ctx, stream.requestsKey(), old...).Err()
}
