#!lua flags=no-writes
-- Reads a stream's ledger, and any number of its sales, at one moment.
--
-- KEYS      as in lib_sale.lua
-- ARGV[1..] the voucher id of each sale
--
-- Result: a list of numbers for the ledger,
--   now_ms, intact (0 or 1), epoch, added, removed, settled (-1 until it is)
-- and then a list of numbers for each sale, which ends after its second number if the sale is not loaded:
--   last_position, loaded (0 or 1), version, total, stock, outside, offered, waiting, overdue_offers
--include lib_sale

local voucher_ids = ARGV

local ledger, now = read_ledger(), now_ms()
local result = {}
if ledger then
  result[1] = { now, 1, tonumber(ledger.epoch), ledger.added, ledger.removed, ledger.settled or -1 }
else
  result[1] = { now, 0, tonumber(redis.call('HGET', LEDGER, 'epoch')) or 0, 0, 0, -1 }
end

for n, voucher_id in ipairs(voucher_ids) do
  local sale = read_loaded_sale(ledger, n)
  local last_position = tonumber(redis.call('ZSCORE', SALES, voucher_id)) or 0
  if sale then
    local overdue_offers = 0
    if sale.offered > 0 and not sale.paused then
      overdue_offers = redis.call('ZCOUNT', sale.offers, '-inf', integer(now))
    end
    result[n + 1] = {
      last_position, 1, sale.version, sale.total, sale.stock, sale.outside,
      sale.offered, redis.call('ZCARD', sale.waiting), overdue_offers,
    }
  else
    result[n + 1] = { last_position, 0 }
  end
end
return result
