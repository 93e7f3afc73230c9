package order

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/sale"
)

// Ticket is an order on its way to MySQL.
type Ticket struct {
	sale.Unit
	// Epoch is the stream's when the order was accepted, or 0 if the entry does not say.
	Epoch int64
	At    time.Time
}

// ParseEntry reads a stream entry. Its error says why the entry can never be an order.
func ParseEntry(entry redis.XMessage) (Ticket, error) {
	var t Ticket
	var atMillis int64
	for _, field := range [...]struct {
		name     string
		into     *int64
		required bool
	}{
		{"id", &t.OrderID, true}, {"userId", &t.UserID, true}, {"voucherId", &t.VoucherID, true},
		{"epoch", &t.Epoch, false}, {"at", &atMillis, false},
	} {
		text, present := entry.Values[field.name].(string)
		if !present && field.required {
			return t, fmt.Errorf("%s is missing", field.name)
		}
		if !present {
			continue
		}
		number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if field.required && (err != nil || number <= 0) {
			return t, fmt.Errorf("%s is %.40q, not a positive 64-bit integer", field.name, text)
		}
		*field.into = max(number, 0)
	}
	if t.At = time.UnixMilli(atMillis); atMillis == 0 {
		t.At = sale.EntryTime(entry.ID)
	}
	return t, nil
}
