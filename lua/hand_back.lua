#!lua flags=allow-oom
-- Appends one sale's acknowledged orders to the stream again. It leaves the stock alone, because these orders took
-- their units when they were first accepted.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   the epoch that the stream must be in
-- ARGV[2]   the epoch to write on the entries
-- ARGV[3]   the voucher id
-- ARGV[4..] three values for each order: its id, its buyer, and when it was accepted in milliseconds
--
-- Result: the stream's position after these orders, or 0 if the stream is in another epoch.
--include lib_sale

local stream_epoch, entry_epoch, voucher_id = ARGV[1], ARGV[2], ARGV[3]
local FIRST_ORDER, ORDER_SIZE = 4, 3

local ledger = read_ledger()
if not ledger or ledger.epoch ~= stream_epoch then return 0 end

local is_loaded, buyers = read_loaded_sale(ledger, 1), sale_keys(1).buyers
local count = 0
for at = FIRST_ORDER, #ARGV, ORDER_SIZE do
  local order_id, user_id, accepted_ms = unpack(ARGV, at, at + ORDER_SIZE - 1)
  redis.call('XADD', STREAM, '*',
    'id', order_id, 'userId', user_id, 'voucherId', voucher_id, 'epoch', entry_epoch, 'at', accepted_ms)
  -- This lets the buyer see the order as queued while the sale waits to be loaded.
  if not is_loaded then redis.call('HSET', buyers, user_id, order_id) end
  count = count + 1
end
return record_appended(ledger, count, voucher_id)
