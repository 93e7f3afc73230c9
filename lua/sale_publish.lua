#!lua flags=allow-oom
-- Opens a sale with what a loader has read from MySQL, unless another loader or another epoch has come in between.
--
-- KEYS      as in lib_sale.lua, with one sale
-- KEYS[8]   the new hash of buyers, which the loader has written under a temporary name
-- KEYS[9]   likewise the new waiting list
-- ARGV[1]   the epoch in which MySQL was read
-- ARGV[2]   the loader's token, as given to sale_close.lua
-- ARGV[3]   the stock
-- ARGV[4]   the size that the new hash of buyers must have
-- ARGV[5]   the size that the new waiting list must have
-- ARGV[6..] the settings: version, total, begins_ms, ends_ms, paused (0 or 1), offer_ms
--
-- Result: 1 if the sale was published, otherwise 0.
--include lib_sale

local staged_buyers, staged_waiting = unpack(KEYS, STREAM_KEY_COUNT + SALE_KEY_COUNT + 1)
local epoch, loader_token, stock = ARGV[1], ARGV[2], tonumber(ARGV[3])
local buyer_count, waiting_count = tonumber(ARGV[4]), tonumber(ARGV[5])
local settings = name_settings(unpack(ARGV, 6))

local ledger, sale = read_ledger(), sale_keys(1)
local is_current = ledger and ledger.epoch == epoch and redis.call('HGET', sale.hash, 'loader') == loader_token
if not is_current
  or redis.call('HLEN', staged_buyers) ~= buyer_count
  or redis.call('ZCARD', staged_waiting) ~= waiting_count
then
  redis.call('UNLINK', staged_buyers, staged_waiting)
  return 0
end

local function put_in_place(staged, key)
  redis.call('RENAME', staged, key)
  redis.call('PERSIST', key)
end

redis.call('UNLINK', sale.hash, sale.buyers, sale.offers, sale.waiting)
if buyer_count > 0 then put_in_place(staged_buyers, sale.buyers) end
if waiting_count > 0 then put_in_place(staged_waiting, sale.waiting) end
store_settings(sale, settings)
sale.stock = stock
-- 'outside' counts the sold units that the hash of buyers cannot hold, such as a buyer's second order in a database
-- that came from the course.
redis.call('HSET', sale.hash, 'epoch', epoch, 'outside', integer(sale.total - stock - buyer_count))
offer_and_store_stock(sale)
return 1
