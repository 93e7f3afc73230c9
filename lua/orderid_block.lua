#!lua flags=allow-oom
-- Hands out the next block of order ids. The counter never falls behind Redis's clock, so losing it repeats no id.
-- It only ever rises, so a clock that steps back repeats no id either.
--
-- KEYS[1]   the counter
--
-- Result: the block's number, which counts ticks of 16 µs since 1970.

local counter = KEYS[1]
local TICKS_PER_SECOND, MICROS_PER_TICK = 62500, 16

local seconds, micros = unpack(redis.call('TIME'))
local last_block = tonumber(redis.call('GET', counter)) or 0
local block = math.max(last_block + 1, seconds * TICKS_PER_SECOND + math.floor(micros / MICROS_PER_TICK))
redis.call('SET', counter, string.format('%d', block))
return block
