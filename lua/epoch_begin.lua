#!lua flags=allow-oom
-- Starts a stream's ledger afresh under a new epoch. Every sale on the stream stops selling until it is loaded again.
--
-- KEYS      as in lib_sale.lua, with no sale
-- ARGV[1]   the new epoch
--
-- Result: 1 if the epoch was begun, or 0 if Redis has that epoch or a later one.
--include lib_sale

local epoch = ARGV[1]

local current_epoch = tonumber(redis.call('HGET', LEDGER, 'epoch')) or 0
if current_epoch >= tonumber(epoch) then return 0 end

local length = integer(redis.call('XLEN', STREAM))
redis.call('DEL', LEDGER)
redis.call('HSET', LEDGER, 'epoch', epoch, 'runId', run_id(), 'added', length, 'removed', '0')
-- Positions start again, and any sale may have entries among those that are left in the stream.
for _, voucher_id in ipairs(redis.call('ZRANGE', SALES, 0, -1)) do redis.call('ZADD', SALES, length, voucher_id) end
return 1
