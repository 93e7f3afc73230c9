// Package inventory knows where every unit of a flash sale is. It imports no other feature.
//
// It owns the Reservation type, the states of an order, and every write to a sale's stock in either store:
//
//   - in MySQL, the tables tb_seckill_voucher, tb_unit_return and tb_order_stream;
//   - in Redis, the order streams, their ledgers and each sale's keys, which other packages reach through RedisStore.
//
// The one exception is lua/purchase.lua, which the purchase package runs on these keys itself.
//
// The functions here are single steps. The packages above decide when to take them, and own the transactions.
package inventory

// chunkSize bounds the items in one Redis command or SQL statement.
const chunkSize = 1000
