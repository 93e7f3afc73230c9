#!lua flags=allow-oom
-- Gives a loaded sale newer settings. The stock moves by as much as the total does, so a repeat changes nothing.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1..] the settings: version, total, begins_ms, ends_ms, paused (0 or 1), offer_ms
--
-- Result: one of
--   DONE        the sale has these settings, or newer ones
--   NOT_LOADED  nothing was changed
--   0 or more   nothing was changed, because the new total removes more than this many unsold units
--include lib_sale

local DONE, NOT_LOADED = -1, -2
local settings = name_settings(unpack(ARGV))

local sale = read_loaded_sale(read_ledger(), 1)
if not sale then return NOT_LOADED end
if tonumber(settings.version) < sale.version then return DONE end
local stock = sale.stock + settings.total - sale.total
if stock < 0 then return sale.stock end

store_settings(sale, settings)
if sale.paused and settings.paused ~= '1' then
  -- Nobody could take up an offer during the pause, so each gets its full time again.
  local deadline = integer(now_ms() + sale.offer_ms)
  for _, user_id in ipairs(redis.call('ZRANGE', sale.offers, 0, -1)) do
    redis.call('ZADD', sale.offers, deadline, user_id)
  end
end
sale.stock = stock
offer_and_store_stock(sale)
return DONE
