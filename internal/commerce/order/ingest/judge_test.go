package ingest

import (
	"testing"

	"pgregory.net/rapid"

	"snapup/internal/commerce/inventory"
	"snapup/internal/commerce/order"
	"snapup/internal/platform/ident"
)

const saleID ident.Voucher = 7

func entryOf(id ident.Order, buyer ident.User, epoch int64) inventory.Entry {
	return inventory.Entry{
		OrderID: id, VoucherID: saleID, UserID: buyer, Epoch: epoch,
	}
}

// judgeOf knows one sale, in epoch 2, and the orders given.
func judgeOf(stock int64, stored ...order.StoredReservation) *judge {
	existing := &existingOrders{
		byID: map[ident.Order]order.StoredReservation{}, holders: map[inventory.UnitOfBuyer]ident.Order{},
	}
	for _, row := range stored {
		existing.byID[row.OrderID] = row
		if row.Live {
			existing.holders[row.UnitOfBuyer()] = row.OrderID
		}
	}
	sale := inventory.SaleRow{Epoch: 2, Stock: stock}
	return &judge{sales: map[ident.Voucher]inventory.SaleRow{saleID: sale}, existing: existing}
}

func TestEachKindOfEntryGetsItsOutcome(t *testing.T) {
	live := order.StoredReservation{Reservation: entryOf(1, 11, 2).Reservation, Live: true}
	ended := order.StoredReservation{Reservation: entryOf(2, 12, 2).Reservation}
	unknownSale := entryOf(3, 13, 2)
	unknownSale.VoucherID = 8

	for name, c := range map[string]struct {
		entry      inventory.Entry
		stock      int64
		deadLetter bool
		want       decision
	}{
		"a new order":                   {entry: entryOf(3, 13, 2), stock: 1, want: decision{outcome: accepted}},
		"one of the course's, no epoch": {entry: entryOf(3, 13, 0), stock: 1, want: decision{outcome: accepted}},
		"one of a later epoch":          {entry: entryOf(3, 13, 3), stock: 1, want: decision{outcome: accepted}},
		"buying again after an end":     {entry: entryOf(3, 12, 2), stock: 1, want: decision{outcome: accepted}},
		"an old dead letter": {
			entry: entryOf(3, 13, 1), stock: 1, deadLetter: true, want: decision{outcome: accepted},
		},

		"a live order again": {entry: entryOf(1, 11, 1), want: decision{outcome: duplicate}},
		"an ended order again": {
			entry: entryOf(2, 12, 2), stock: 1, want: decision{outcome: duplicate, hasEnded: true},
		},

		"a second order": {entry: entryOf(3, 11, 2), stock: 1, want: refusal(order.RefusedSecondOrder)},
		"an old epoch":   {entry: entryOf(3, 13, 1), stock: 1, want: refusal(order.RefusedTooLate)},
		"no stock":       {entry: entryOf(3, 13, 2), want: refusal(order.RefusedSoldOut)},
		"negative stock": {entry: entryOf(3, 13, 2), stock: -1, want: refusal(order.RefusedSoldOut)},

		"another's id": {
			entry: entryOf(1, 13, 2), stock: 1, want: problem("id 1 belongs to the order of user 11 for voucher 7"),
		},
		"no such sale": {entry: unknownSale, stock: 1, want: problem("voucher 8 is not a flash sale")},
	} {
		j := judgeOf(c.stock, live, ended)
		j.ignoreEpochs = c.deadLetter
		if got := j.decideAll([]inventory.Entry{c.entry})[0]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if tookUnit := j.taken[c.entry.VoucherID] == 1; tookUnit != (c.want.outcome == accepted) {
			t.Errorf("%s: took %v", name, j.taken)
		}
	}
}

func refusal(reason order.RefusalReason) decision { return decision{outcome: refused, refusal: reason} }
func problem(text string) decision                { return decision{outcome: unstorable, problem: text} }

func TestHoweverEntriesFallIntoBatchesTheyGetTheSameOutcomes(t *testing.T) {
	entryGenerator := rapid.Custom(func(r *rapid.T) inventory.Entry {
		return entryOf(
			rapid.SampledFrom([]ident.Order{1, 2, 3, 4, 5, 6, 7, 8, 9}).Draw(r, "order"),
			rapid.SampledFrom([]ident.User{1, 2, 3, 4, 5}).Draw(r, "buyer"),
			rapid.Int64Range(0, 3).Draw(r, "epoch"))
	})
	for seed := range 500 {
		entries := rapid.SliceOfN(entryGenerator, 1, 30).Example(seed)
		stock := int64(seed % 7)
		whole := judgeOf(stock)
		together := whole.decideAll(entries)

		// One at a time, each is judged against the rows that those before it would have left in MySQL.
		var rows []order.StoredReservation
		holders, left := map[ident.User]bool{}, stock
		for i, entry := range entries {
			alone := judgeOf(left, rows...).decideAll(entries[i : i+1])[0]
			if alone != together[i] {
				t.Fatalf("seed %d, entry %d of %+v: %+v alone, %+v in a batch", seed, i, entries, alone, together[i])
			}
			if alone.outcome == accepted || alone.outcome == refused {
				rows = append(rows, order.StoredReservation{
					Reservation: entry.Reservation, Live: alone.outcome == accepted,
				})
			}
			if alone.outcome == accepted {
				if holders[entry.UserID] || left == 0 {
					t.Fatalf("seed %d: entry %d of %+v is a second order or oversells", seed, i, entries)
				}
				holders[entry.UserID] = true
				left--
			}
		}
		if whole.taken[saleID] != stock-left {
			t.Fatalf("seed %d: the batch takes %d units for %d orders", seed, whole.taken[saleID], stock-left)
		}
	}
}
