#!lua flags=allow-oom
-- Publishes a list of invalidated cache keys. Each message starts with the next number of a sequence,
-- so a listener that sees a gap in the numbers knows that it missed a message.
--
-- KEYS[1]   the sequence's counter
-- ARGV[1]   the number at which to start the sequence if the counter is missing
-- ARGV[2]   the lifetime of a new counter, in milliseconds
-- ARGV[3]   the channel to publish on
-- ARGV[4]   the cache keys as a JSON array, or '' to publish nothing and only read the counter
--
-- Result: the number of the latest message, as a string.
local counter = KEYS[1]
local first_number, lifetime_ms, channel, cache_keys = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

-- The number is always read with GET, because it is too large for a Lua number to hold exactly.
redis.call('SET', counter, first_number, 'NX', 'PX', lifetime_ms)
if cache_keys ~= '' then
  redis.call('INCR', counter)
  redis.call('PUBLISH', channel, redis.call('GET', counter) .. ' ' .. cache_keys)
end
return redis.call('GET', counter)
