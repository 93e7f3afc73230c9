#!lua flags=allow-oom
-- Takes people off a sale's waiting list. A unit that was offered to one of them goes to the next, or on sale.
-- KEYS: see lib_sale.  ARGV: 'leave', or 'lapse' to drop only offers past their deadline; then the people.
-- Result: 1, or 0 if the sale is closed.
--include lib_sale

local sale, now = open_sale(open_ledger(), 1), now_ms()
if not sale then return 0 end
for i = 2, #ARGV do
  if ARGV[1] == 'leave' then redis.call('ZREM', sale.waiting, ARGV[i]) end
  local deadline = tonumber(redis.call('ZSCORE', sale.offers, ARGV[i]))
  if deadline and (ARGV[1] == 'leave' or deadline <= now) then
    sale.stock = sale.stock + redis.call('ZREM', sale.offers, ARGV[i])
  end
end
restock(sale)
return 1
