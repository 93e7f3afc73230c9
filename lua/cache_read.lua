#!lua
-- Reads a cached value. Given a lease, it also claims the right to replace a value that is missing or stale.
-- KEYS: entry.  ARGV: how long a stale value is kept in ms, lease or '', lifetime of a bare lease in ms.
-- Result: {value or '', ms for which it stays fresh (0 or less: stale)}.
local value = redis.call('HGET', KEYS[1], 'value')
local fresh = value and redis.call('PTTL', KEYS[1]) - tonumber(ARGV[1]) or 0
if fresh <= 0 and ARGV[2] ~= '' then
  redis.call('HSET', KEYS[1], 'lease', ARGV[2])
  redis.call('PEXPIRE', KEYS[1], ARGV[3], 'NX')
end
return {value or '', fresh}
