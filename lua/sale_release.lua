#!lua flags=allow-oom
-- Takes back the units of orders that have ended. A unit comes back only while its buyer still holds that very order,
-- so a repeat changes nothing.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   the least epoch that the stream must be in
-- ARGV[2..] two values for each order: its holder, as in lib_sale.lua, and its id
--
-- Result: 1 when done, or 0 if the sale is not loaded; or the error of lib_leases.lua.
--include lib_offers
--include lib_leases

local least_epoch = ARGV[1]

local sale = read_only_sale(least_epoch)
if not sale then return 0 end
local leased = error_if_leased(sale)
if leased then return leased end

for at = 2, #ARGV, 2 do
  local holder, order_id = ARGV[at], ARGV[at + 1]
  if redis.call('HGET', sale.buyers, holder) == order_id then
    sale.stock = sale.stock + redis.call('HDEL', sale.buyers, holder)
  end
end
offer_and_store_stock(sale)
return 1
