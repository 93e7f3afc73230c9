#!lua flags=no-writes
-- Reads a stream's ledger, and any number of its sales, at one moment.
--
-- KEYS      as in lib_sale.lua
-- ARGV[1]   the least epoch that the stream must be in
-- ARGV[2..] the voucher id of each sale
--
-- Result: a list of
--   1. the server's id, and that of the master from which it was promoted
--   2. numbers for the ledger, which end after the fourth if it is not intact:
--        now_ms, online_replicas, epoch, intact (0 or 1), backlog, added, stored, settled (-1 until it is)
--   and then numbers for each sale, which end after the second if it is not loaded:
--        last_position, loaded (0 or 1), version, total, stock, outside, offered, waiting, behind, limit
--include lib_sale

local least_epoch, voucher_ids = ARGV[1], { unpack(ARGV, 2) }

local ledger, server = read_ledger(least_epoch)
local result = { { server.id, server.promoted_from } }
if ledger then
  result[2] = {
    now_ms(), server.replicas, tonumber(ledger.epoch), 1,
    ledger.backlog, ledger.added, ledger.stored, ledger.settled or -1,
  }
else
  result[2] = { now_ms(), server.replicas, tonumber(redis.call('HGET', LEDGER, 'epoch')) or 0, 0 }
end

for n, voucher_id in ipairs(voucher_ids) do
  local sale = read_loaded_sale(ledger, n)
  local last_position = tonumber(redis.call('ZSCORE', SALES, voucher_id)) or 0
  if sale then
    result[n + 2] = {
      last_position, 1, sale.version, sale.total, sale.stock, sale.outside,
      sale.offered, redis.call('ZCARD', sale.waiting), sale.behind, sale.limit,
    }
  else
    result[n + 2] = { last_position, 0 }
  end
end
return result
