#!lua flags=no-writes
-- Finds the shops nearest to a place. Redis measures every shop within the radius of a search, however few are
-- asked for, so the radius starts small and grows until the search finds enough.
--
-- KEYS[1]   the GEO set
-- KEYS[2]   its digest
-- ARGV[1]   the digest that the set has if it is up to date
-- ARGV[2]   the number of shops that it then holds
-- ARGV[3]   the place's longitude
-- ARGV[4]   the place's latitude
-- ARGV[5]   the largest radius in metres
-- ARGV[6]   how many shops to find
--
-- Result: the ids of at most that many shops, nearest first, or nil if the set is missing or outdated.

local geo_set, digest_key = KEYS[1], KEYS[2]
local expected_digest, expected_size = ARGV[1], tonumber(ARGV[2])
local longitude, latitude = ARGV[3], ARGV[4]
local max_radius, count = tonumber(ARGV[5]), tonumber(ARGV[6])

if redis.call('GET', digest_key) ~= expected_digest then return false end
if redis.call('ZCARD', geo_set) ~= expected_size then return false end

local fraction = 1 / 64 -- of the largest radius
while true do
  local found = redis.call('GEOSEARCH', geo_set, 'FROMLONLAT', longitude, latitude,
    'BYRADIUS', max_radius * fraction, 'm', 'ASC', 'COUNT', count)
  if #found == count or fraction == 1 then return found end
  -- The next radius is a little more than would be needed if shops were spread evenly, and at most four times this one.
  local growth = math.min(4, 1.2 * math.sqrt(count / math.max(#found, 1)))
  fraction = math.min(1, fraction * growth)
end
