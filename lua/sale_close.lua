#!lua flags=allow-oom
-- Closes a sale for loading. Only the loader that closed it last may publish.
-- KEYS: see lib_sale.  ARGV: the loader's token, the voucher id.
-- Result: the epoch of what Redis holds of the sale (0 if nothing), and whether that was salvaged already (0 or 1).
--include lib_sale

local sale = keys_of(1)
redis.call('HSET', sale.key, 'loader', ARGV[1])
redis.call('ZADD', SALES, 'NX', 0, ARGV[2])
local fields = redis.call('HMGET', sale.key, 'epoch', 'salvaged')
return { tonumber(fields[1]) or 0, fields[2] and 1 or 0 }
