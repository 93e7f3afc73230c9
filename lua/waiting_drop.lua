#!lua flags=allow-oom
-- Takes people off a sale's waiting list. A unit that was offered to one of them goes to the next person, or on sale.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   'leave' to drop these people in any case, or 'lapse' to drop only offers that are past their deadline
-- ARGV[2..] the user id of each person
--
-- Result: 1 when done, or 0 if the sale is not loaded.
--include lib_sale

local is_leaving, user_ids = ARGV[1] == 'leave', { unpack(ARGV, 2) }

local sale, now = read_loaded_sale(read_ledger(), 1), now_ms()
if not sale then return 0 end

for _, user_id in ipairs(user_ids) do
  if is_leaving then redis.call('ZREM', sale.waiting, user_id) end
  local deadline = tonumber(redis.call('ZSCORE', sale.offers, user_id))
  if deadline and (is_leaving or deadline <= now) then
    sale.stock = sale.stock + redis.call('ZREM', sale.offers, user_id)
  end
end
offer_and_store_stock(sale)
return 1
