#!lua
-- Stores a value unless its lease is gone, as it is after an invalidation.
-- KEYS: entry.  ARGV: lease, value, lifetime in ms.  Result: 1 stored, 0 turned down.
if redis.call('HGET', KEYS[1], 'lease') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'value', ARGV[2], 'lease', '')
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return 1
