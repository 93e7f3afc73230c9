#!lua flags=allow-oom
-- Takes back the units of orders that no longer count, each only while its buyer still holds that very order.
-- KEYS: see lib_sale.  ARGV: buyer and order id for each.  Result: 1, or 0 if the sale is closed.
--include lib_sale

local sale = open_sale(open_ledger(), 1)
if not sale then return 0 end
for i = 1, #ARGV, 2 do
  if redis.call('HGET', sale.buyers, ARGV[i]) == ARGV[i + 1] then
    sale.stock = sale.stock + redis.call('HDEL', sale.buyers, ARGV[i])
  end
end
restock(sale)
return 1
