#!lua flags=allow-oom
-- Stops a sale from selling, so that it can be loaded. Only the loader that closed it last may publish it.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   the loader's token, a random text that names this attempt to load
-- ARGV[2]   the voucher id
--
-- Result: a list of
--   1. the epoch of what Redis still holds of the sale, or 0 if it holds nothing
--   2. 1 if the orders in its old list of buyers have been queued again already, otherwise 0
--include lib_sale

local loader_token, voucher_id = ARGV[1], ARGV[2]

local sale = sale_keys(1)
redis.call('HSET', sale.hash, 'loader', loader_token)
redis.call('ZADD', SALES, 'NX', 0, voucher_id)
local old_epoch, salvaged = unpack(redis.call('HMGET', sale.hash, 'epoch', 'salvaged'))
return { tonumber(old_epoch) or 0, salvaged and 1 or 0 }
