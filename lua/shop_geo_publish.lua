#!lua
-- Puts a rebuilt GEO set in place.
-- KEYS: GEO set, its digest, draft.  ARGV: the draft's digest, lifetime in ms.  Result: 1 published, 0 there is no draft.
if redis.call('EXISTS', KEYS[3]) == 0 then return 0 end
redis.call('UNLINK', KEYS[1])
redis.call('RENAME', KEYS[3], KEYS[1])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
redis.call('SET', KEYS[2], ARGV[1], 'PX', ARGV[2])
return 1
