#!lua
-- Adds shops to a GEO set and removes shops from it, if the set is in the state that these changes start from.
-- Every API sends the same changes, and the digest makes sure that only the first applies them.
--
-- KEYS[1]   the GEO set
-- KEYS[2]   its digest
-- ARGV[1]   the digest before the changes
-- ARGV[2]   the digest after them
-- ARGV[3]   the lifetime of both keys in milliseconds
-- ARGV[4..] four values for each change: 1 to add or -1 to remove, the shop's id, its longitude and its latitude
--
-- Result: 1 if the set was changed, or 0 if it has another digest or none.

local geo_set, digest_key = KEYS[1], KEYS[2]
local digest_before, digest_after, lifetime_ms = ARGV[1], ARGV[2], ARGV[3]
local changes = {}
for i = 4, #ARGV, 4 do
  local sign, shop_id, longitude, latitude = unpack(ARGV, i, i + 3)
  changes[#changes + 1] = { adds = sign == '1', shop_id = shop_id, longitude = longitude, latitude = latitude }
end

if redis.call('GET', digest_key) ~= digest_before then return 0 end
for _, change in ipairs(changes) do
  if change.adds then
    redis.call('GEOADD', geo_set, change.longitude, change.latitude, change.shop_id)
  else
    redis.call('ZREM', geo_set, change.shop_id)
  end
end
redis.call('PEXPIRE', geo_set, lifetime_ms)
redis.call('SET', digest_key, digest_after, 'PX', lifetime_ms)
return 1
