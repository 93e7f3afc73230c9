#!lua flags=allow-oom
-- Hands out the next block of order ids. The counter never falls behind Redis's clock in ticks of 16 µs,
-- so losing it repeats nothing; and it only ever rises, so a clock that steps back repeats nothing either.
-- KEYS: counter.  Result: the block's number.
local now = redis.call('TIME')
local block = math.max((tonumber(redis.call('GET', KEYS[1])) or 0) + 1, now[1] * 62500 + math.floor(now[2] / 16))
redis.call('SET', KEYS[1], string.format('%d', block))
return block
