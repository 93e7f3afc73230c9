#!lua flags=no-writes
-- Finds the nearest shops. Redis measures every shop in a circle, so the circle starts small and grows until it holds enough.
-- KEYS: GEO set, its digest.  ARGV: expected digest, expected size, longitude, latitude, largest radius in metres, count.
-- Result: shop ids, or nil if the set is not the expected one.
if redis.call('GET', KEYS[2]) ~= ARGV[1] or redis.call('ZCARD', KEYS[1]) ~= tonumber(ARGV[2]) then return false end
local count, found = tonumber(ARGV[6]), nil
local share = 1 / 64
while true do
  found = redis.call('GEOSEARCH', KEYS[1], 'FROMLONLAT', ARGV[3], ARGV[4], 'BYRADIUS', ARGV[5] * share, 'm', 'ASC', 'COUNT', count)
  if #found == count or share == 1 then return found end
  -- Aim a little past the radius that an even spread would need.
  share = math.min(1, share * math.min(4, 1.2 * math.sqrt(count / math.max(#found, 1))))
end
