package inventory

import (
	"snapup/internal/platform/ident"
	"snapup/internal/platform/stream"
)

// Every key of a stream and its sales has the stream's name as its hash tag. On a Cluster they therefore lie in the
// stream's slot, and one script can use them all.

// ledgerKey names the hash of the stream's epoch and positions.
func (s Stream) ledgerKey() string { return stream.LedgerKey(string(s)) }

// format1LedgerKey is where the programs of format 1 look for the ledger. It holds a text that stops them.
func (s Stream) format1LedgerKey() string { return "{" + string(s) + "}:ledger" }

// salesKey names the sorted set of the stream's sales, each scored by the position of its last entry.
func (s Stream) salesKey() string { return "{" + string(s) + "}:sales" }

// requestsKey names the hash of the idempotency keys with which the stream's orders were won.
func (s Stream) requestsKey() string { return "{" + string(s) + "}:requests" }

// hashKey names the hash of the sale's settings and stock.
func (r SaleRef) hashKey() string { return "{" + string(r.Stream) + "}:sale:" + r.ID.String() }

// buyersKey names the hash from each Reservation.holderField to its order id.
func (r SaleRef) buyersKey() string { return r.hashKey() + ":buyers" }

// offersKey names the sorted set of the people for whom a unit is held, scored by deadline.
func (r SaleRef) offersKey() string { return r.hashKey() + ":offers" }

// waitingKey names the sorted set of the people who wait, scored in order of joining.
func (r SaleRef) waitingKey() string { return r.hashKey() + ":waiting" }

// recipientsKey names the text that lists everyone who has been given a unit or an offer.
func (r SaleRef) recipientsKey() string { return r.hashKey() + ":recipients" }

func (r SaleRef) keys() []string {
	return []string{r.hashKey(), r.buyersKey(), r.offersKey(), r.waitingKey(), r.recipientsKey()}
}

// ScriptKeys lists the keys of the stream and of these sales, as lua/lib_sale.lua expects them.
func (s Stream) ScriptKeys(saleIDs ...ident.Voucher) []string {
	keys := []string{string(s), s.ledgerKey(), s.salesKey(), s.requestsKey()}
	for _, id := range saleIDs {
		keys = append(keys, SaleRef{ID: id, Stream: s}.keys()...)
	}
	return keys
}
