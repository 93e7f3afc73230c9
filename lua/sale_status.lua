#!lua flags=no-writes
-- Reads a stream's ledger, and any number of its sales, at one moment.
-- KEYS: see lib_sale.  ARGV: the voucher id of each sale.
-- Result: now in ms, intact (0 or 1), epoch, added, removed, settled (-1 if not yet);
--         then for each sale: open (0 or 1), position of its last entry, version, total, stock, held, outside,
--         offered, waiting, offers past their deadline.
--include lib_sale

local ledger, now = open_ledger(), now_ms()
local result = { now, 0, tonumber(redis.call('HGET', LEDGER, 'epoch')) or 0, 0, 0, -1 }
if ledger then result = { now, 1, tonumber(ledger.epoch), ledger.added, ledger.removed, ledger.settled or -1 } end

for n, voucher_id in ipairs(ARGV) do
  local sale, position = open_sale(ledger, n), tonumber(redis.call('ZSCORE', SALES, voucher_id)) or 0
  local values = { 0, position, 0, 0, 0, 0, 0, 0, 0, 0 }
  if sale then
    local lapsed = (sale.offered > 0 and not sale.paused) and redis.call('ZCOUNT', sale.offers, '-inf', whole(now)) or 0
    values = { 1, position, sale.version, sale.total, sale.stock, sale.held, sale.outside,
      sale.offered, redis.call('ZCARD', sale.waiting), lapsed }
  end
  for _, value in ipairs(values) do result[#result + 1] = value end
end
return result
