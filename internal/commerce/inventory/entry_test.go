package inventory_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"snapup/internal/commerce/inventory"
)

func FuzzParseEntry(f *testing.F) {
	f.Add("1-0", "678226613652946945", "1010", " 7\n", "3", "1700000000000")
	f.Add("99999999999999999999-0", "9223372036854775808", "-1", "1e3", "x", "9223372036854775807")
	f.Fuzz(func(t *testing.T, entryID, id, userID, voucherID, epoch, at string) {
		values := map[string]any{"id": id, "userId": userID, "voucherId": voucherID, "epoch": epoch, "at": at}
		entry, err := inventory.ParseEntry(redis.XMessage{ID: entryID, Values: values})
		if err == nil && (entry.OrderID <= 0 || entry.UserID <= 0 || entry.VoucherID <= 0 || entry.Epoch < 0) {
			t.Fatalf("accepted %+v", entry)
		}
		if err != nil && len(err.Error()) > 500 {
			t.Fatalf("a reason of %d bytes", len(err.Error()))
		}
	})
}

func TestAnEntryTellsWhenItsOrderWasAccepted(t *testing.T) {
	values := map[string]any{"id": "9", "userId": " 8 ", "voucherId": "7"}
	reservation := inventory.Reservation{OrderID: 9, UserID: 8, VoucherID: 7}

	entry, err := inventory.ParseEntry(redis.XMessage{ID: "5000-1", Values: values})
	wantEntry := inventory.Entry{Reservation: reservation, AcceptedAt: time.UnixMilli(5000)}
	if err != nil || entry != wantEntry {
		t.Errorf("the course's entry: got %+v, %v", entry, err)
	}

	values["epoch"], values["at"] = "3", "4000"
	entry, err = inventory.ParseEntry(redis.XMessage{ID: "5000-1", Values: values})
	want := inventory.Entry{Reservation: reservation, Epoch: 3, AcceptedAt: time.UnixMilli(4000)}
	if err != nil || entry != want {
		t.Errorf("an entry that was handed back: got %+v, %v", entry, err)
	}
}
