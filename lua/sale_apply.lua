#!lua flags=allow-oom
-- Gives an open sale newer settings. The stock moves with the total, so applying them twice changes nothing.
-- KEYS: see lib_sale.  ARGV: the six settings.
-- Result: -1 when done, -2 if the sale is closed, or the units left if the new total needs more removed than that.
--include lib_sale

local sale = open_sale(open_ledger(), 1)
if not sale then return -2 end
if tonumber(ARGV[1]) < sale.version then return -1 end
local stock = sale.stock + ARGV[2] - sale.total
if stock < 0 then return sale.stock end

store_settings(sale, 1)
if sale.paused and ARGV[5] ~= '1' then
  -- Nobody could take up an offer during the pause, so each gets its full time again.
  local deadline = whole(now_ms() + sale.offer_ms)
  for _, buyer in ipairs(redis.call('ZRANGE', sale.offers, 0, -1)) do redis.call('ZADD', sale.offers, deadline, buyer) end
end
sale.stock = stock
restock(sale)
return -1
