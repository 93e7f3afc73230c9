package inventory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
	"snapup/internal/testing/testkit"
)

func FuzzAppendEntries(f *testing.F) {
	f.Add("1-0", "678226613652946945", "1010", " 7\n", "3", "1700000000000", "")
	f.Add("99999999999999999999-0", "9223372036854775808", "-1", "1e3", "x", "9223372036854775807", "")
	f.Add("1-0", "", "", "7", "3", "", "1:2,3:4:5,,:,6,7:x,8:9:y:z")
	f.Fuzz(func(t *testing.T, entryID, id, userID, voucherID, epoch, at, orders string) {
		values := map[string]any{"id": id, "userId": userID, "voucherId": voucherID, "epoch": epoch, "at": at}
		if orders != "" {
			values["orders"] = orders
		}
		entries, malformed := inventory.AppendEntries(nil, redis.XMessage{ID: entryID, Values: values})

		testkit.Equal(t, "orders and malformed parts", len(entries)+len(malformed), strings.Count(orders, ",")+1)
		for _, entry := range entries {
			if entry.OrderID <= 0 || entry.UserID <= 0 || entry.VoucherID <= 0 || entry.Epoch < 0 {
				t.Fatalf("accepted %+v", entry)
			}
		}
		for _, rejection := range malformed {
			if len(rejection.Reason) > 500 {
				t.Fatalf("a reason of %d bytes", len(rejection.Reason))
			}
		}
	})
}

func TestAnEntryTellsWhenItsOrderWasAccepted(t *testing.T) {
	values := map[string]any{"id": "9", "userId": " 8 ", "voucherId": "7"}
	reservation := inventory.Reservation{OrderID: 9, UserID: 8, VoucherID: 7}

	entries, malformed := inventory.AppendEntries(nil, redis.XMessage{ID: "5000-1", Values: values})
	want := []inventory.Entry{{Reservation: reservation, AcceptedAt: time.UnixMilli(5000)}}
	if !slices.Equal(entries, want) {
		t.Errorf("the course's entry: got %+v, %v", entries, malformed)
	}

	values["epoch"], values["at"] = "3", "4000"
	entries, malformed = inventory.AppendEntries(nil, redis.XMessage{ID: "5000-1", Values: values})
	want = []inventory.Entry{{Reservation: reservation, Epoch: 3, AcceptedAt: time.UnixMilli(4000)}}
	if !slices.Equal(entries, want) {
		t.Errorf("an entry that was handed back: got %+v, %v", entries, malformed)
	}
}

func TestEachOrderOfAMessageCanStandAlone(t *testing.T) {
	message := redis.XMessage{ID: "5000-1", Values: map[string]any{
		"voucherId": "7", "epoch": "3", "count": "3", "orders": "9:8,10:x,11:12:13",
	}}

	entries, malformed := inventory.AppendEntries(nil, message)

	testkit.Equal(t, "orders", len(entries), 2)
	testkit.Equal(t, "the second", entries[1], inventory.Entry{
		OrderID: 11, UserID: 12, VoucherID: 7,
		RequestKey: 13, Epoch: 3, AcceptedAt: time.UnixMilli(5000),
	})
	testkit.Equal(t, "malformed", fmt.Sprint(malformed[0].Entry.Values, " ", malformed[0].Reason),
		`map[epoch:3 id:10 userId:x voucherId:7] userId is "x", not a positive 64-bit integer`)
	for _, entry := range entries {
		again, _ := inventory.AppendEntries(nil, entry.AloneIn(message))
		if !slices.Equal(again, []inventory.Entry{entry}) {
			t.Errorf("%+v alone reads as %+v", entry, again)
		}
	}
}

func TestAnOrderKeepsItsUnitInAMessageAndAlone(t *testing.T) {
	message := redis.XMessage{ID: "5000-1", Values: map[string]any{
		"voucherId": "7", "count": "7", "orders": "1:8,2:8#2,3:8#10:13,4:9#1,5:8#11,6:8#,7:8#0",
	}}

	entries, malformed := inventory.AppendEntries(nil, message)

	var read []string
	for _, entry := range entries {
		read = append(read, fmt.Sprint(entry.OrderID, entry.UserID, entry.Unit.Number(), entry.RequestKey))
		again, _ := inventory.AppendEntries(nil, entry.AloneIn(message))
		testkit.Equal(t, "the order alone", again, []inventory.Entry{entry})
	}
	testkit.Equal(t, "orders", read, []string{"1 8 1 0", "2 8 2 0", "3 8 10 13", "4 9 1 0"})
	testkit.Equal(t, "malformed", len(malformed), 3)
	testkit.Equal(t, "the first of those", fmt.Sprint(malformed[0].Entry.Values, " ", malformed[0].Reason),
		`map[id:5 unit:11 userId:8 voucherId:7] unit is "11", not a number from 1 to 10`)
}
