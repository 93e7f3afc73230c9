#!lua
-- Replaces a GEO set and its digest with a rebuilt set, in one step.
--
-- KEYS[1]   the GEO set
-- KEYS[2]   its digest
-- KEYS[3]   the draft: the rebuilt set, under a temporary name
-- ARGV[1]   the draft's digest
-- ARGV[2]   the lifetime of the set and its digest in milliseconds
--
-- Result: 1 if the set was replaced, or 0 if there is no draft.

local geo_set, digest_key, draft = KEYS[1], KEYS[2], KEYS[3]
local digest, lifetime_ms = ARGV[1], ARGV[2]

if redis.call('EXISTS', draft) == 0 then return 0 end
redis.call('UNLINK', geo_set)
redis.call('RENAME', draft, geo_set)
redis.call('PEXPIRE', geo_set, lifetime_ms)
redis.call('SET', digest_key, digest, 'PX', lifetime_ms)
return 1
