#!lua flags=allow-oom
-- Starts a stream's ledger afresh under a new epoch, which closes every sale on it.
-- KEYS: see lib_sale.  ARGV: the epoch.  Result: 1, or 0 if Redis has that epoch or a later one.
--include lib_sale

if (tonumber(redis.call('HGET', LEDGER, 'epoch')) or 0) >= tonumber(ARGV[1]) then return 0 end
local length = whole(redis.call('XLEN', STREAM))
redis.call('DEL', LEDGER)
redis.call('HSET', LEDGER, 'epoch', ARGV[1], 'runId', run_id(), 'added', length, 'removed', '0')
-- Positions start again, and any sale may have entries among those that are left.
for _, voucher_id in ipairs(redis.call('ZRANGE', SALES, 0, -1)) do redis.call('ZADD', SALES, length, voucher_id) end
return 1
