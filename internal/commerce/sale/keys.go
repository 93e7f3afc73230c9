package sale

import (
	"strconv"

	"snapup/internal/platform/stream"
)

// The public names of the order pipeline.
const (
	FirstStream = "stream.orders"
	DeadStream  = "stream.orders.dead"
	Group       = "g1"
)

// keyspace builds the keys of one stream. They carry its name as their hash tag, so they share its Cluster slot.
type keyspace string

func streamName(index int) keyspace {
	if index == 0 {
		return FirstStream
	}
	return keyspace(FirstStream + "." + strconv.Itoa(index))
}

// sales is a sorted set of the loaded sales, scored by the position of each one's last entry.
func (k keyspace) sales() string { return "{" + string(k) + "}:sales" }

// sale is a hash of settings and stock.
func (k keyspace) sale(id int64) string {
	return "{" + string(k) + "}:sale:" + strconv.FormatInt(id, 10)
}

// buyers is a hash from user id to order id.
func (k keyspace) buyers(id int64) string { return k.sale(id) + ":buyers" }

// offers is a sorted set of user ids, scored by deadline.
func (k keyspace) offers(id int64) string { return k.sale(id) + ":offers" }

// waiting is a sorted set of user ids, scored in order of joining.
func (k keyspace) waiting(id int64) string { return k.sale(id) + ":waiting" }

func staged(key, token string) string { return key + ":staged:" + token }

func (k keyspace) ofSale(id int64) []string {
	return []string{k.sale(id), k.buyers(id), k.offers(id), k.waiting(id)}
}

// forScript lists keys as lua/lib_sale.lua expects them.
func (k keyspace) forScript(saleIDs ...int64) []string {
	keys := []string{string(k), stream.LedgerKey(string(k)), k.sales()}
	for _, id := range saleIDs {
		keys = append(keys, k.ofSale(id)...)
	}
	return keys
}
