package inventory

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/platform/ident"
	"snapup/internal/platform/stream"
)

// The fields of a stream's messages. The first three are the course's, whose messages hold one order each.
const (
	FieldOrderID   = "id"
	FieldUserID    = "userId"
	FieldVoucherID = "voucherId"
	// fieldOrders takes the place of id, userId, unit and key in a message of many orders. It lists them with commas
	// between, each as id:holder or id:holder:key. A holder is a user id, with #2 after it for a second unit.
	fieldOrders     = "orders"
	fieldEpoch      = "epoch"
	fieldRequestKey = "key"
	fieldUnit       = "unit"
	// fieldAcceptedAt is found in stores of format 1, on an entry whose own id would tell the wrong time.
	fieldAcceptedAt = "at"
)

// Entry is a reservation on its way to MySQL.
type Entry struct {
	Reservation
	RequestKey RequestKey
	// Epoch is the stream's epoch when Redis accepted the order, or 0 if the entry does not say.
	Epoch      int64
	AcceptedAt time.Time
}

// AppendEntries reads a message of an order stream, and appends its orders to entries. It also returns the parts that
// can never be an order, each as a message of its own.
func AppendEntries(entries []Entry, message redis.XMessage) (_ []Entry, malformed []stream.Rejection) {
	appendSingle := func(single redis.XMessage) {
		if entry, err := parseSingleOrder(single); err != nil {
			malformed = append(malformed, stream.Rejection{Entry: single, Reason: err.Error()})
		} else {
			entries = append(entries, entry)
		}
	}
	orders, holdsMany := message.Values[fieldOrders].(string)
	if !holdsMany {
		appendSingle(message)
		return entries, malformed
	}

	entry := Entry{
		VoucherID: ident.Voucher(optionalNumber(message, FieldVoucherID)),
		Epoch:     optionalNumber(message, fieldEpoch), AcceptedAt: AppendedAt(message),
	}
	for order := range strings.SplitSeq(orders, ",") {
		id, rest, _ := strings.Cut(order, ":")
		holder, key, _ := strings.Cut(rest, ":")
		entry.OrderID = ident.Order(positiveOrZero(id))
		entry.UserID, entry.Unit = parseHolder(holder)
		entry.RequestKey = RequestKey(positiveOrZero(key))
		if entry.OrderID != 0 && entry.UserID != 0 && entry.VoucherID != 0 {
			entries = append(entries, entry)
		} else {
			appendSingle(singleOrderOf(message, id, holder, key))
		}
	}
	return entries, malformed
}

// AloneIn returns the message that an entry was read from, without any other orders.
func (e Entry) AloneIn(source redis.XMessage) redis.XMessage {
	if _, holdsMany := source.Values[fieldOrders]; !holdsMany {
		return source
	}
	var key string
	if e.RequestKey != 0 {
		key = strconv.FormatInt(int64(e.RequestKey), 10)
	}
	return singleOrderOf(source, e.OrderID.String(), e.holderField(), key)
}

// singleOrderOf makes a message in the course's format for one of the orders in another.
func singleOrderOf(many redis.XMessage, id, holder, key string) redis.XMessage {
	values := maps.Clone(many.Values)
	delete(values, fieldOrders)
	delete(values, stream.FieldCount)
	userID, unit, hasUnit := strings.Cut(holder, unitMark)
	values[FieldOrderID], values[FieldUserID] = id, userID
	if hasUnit {
		values[fieldUnit] = unit
	}
	if key != "" {
		values[fieldRequestKey] = key
	}
	return redis.XMessage{ID: many.ID, Values: values}
}

// parseSingleOrder reads a message in the course's format. Its error says why the message can never be an order.
func parseSingleOrder(message redis.XMessage) (Entry, error) {
	var entry Entry
	for _, field := range [...]struct {
		name string
		into *int64
	}{
		{FieldOrderID, (*int64)(&entry.OrderID)},
		{FieldUserID, (*int64)(&entry.UserID)},
		{FieldVoucherID, (*int64)(&entry.VoucherID)},
	} {
		text, present := message.Values[field.name].(string)
		if !present {
			return entry, fmt.Errorf("%s is missing", field.name)
		}
		*field.into = positiveOrZero(text)
		if *field.into == 0 {
			return entry, fmt.Errorf("%s is %.40q, not a positive 64-bit integer", field.name, text)
		}
	}
	if text, present := message.Values[fieldUnit].(string); present {
		var exists bool
		if entry.Unit, exists = UnitNumbered(positiveOrZero(text)); !exists {
			return entry, fmt.Errorf("%s is %.40q, not a number from 1 to %d", fieldUnit, text, MaxLimitPerUser)
		}
	}
	entry.RequestKey = RequestKey(optionalNumber(message, fieldRequestKey))
	entry.Epoch = optionalNumber(message, fieldEpoch)
	if millis := optionalNumber(message, fieldAcceptedAt); millis != 0 {
		entry.AcceptedAt = time.UnixMilli(millis)
	} else {
		entry.AcceptedAt = AppendedAt(message)
	}
	return entry, nil
}

// AppendedAt is when a message was added to its stream, on Redis's clock.
func AppendedAt(message redis.XMessage) time.Time {
	millis, _, _ := strings.Cut(message.ID, "-")
	return time.UnixMilli(positiveOrZero(millis))
}

func optionalNumber(message redis.XMessage, field string) int64 {
	text, _ := message.Values[field].(string)
	return positiveOrZero(text)
}

// positiveOrZero reads a number that Redis holds as text. It returns 0 for anything but a positive 64-bit integer.
func positiveOrZero(text string) int64 {
	if text == "" {
		return 0 // This is common, and a failed ParseInt allocates its error.
	}
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0
	}
	return max(number, 0)
}
