#!lua flags=no-writes
-- Finds the people whom two users both follow. Each set holds user ids and one version marker, such as 'v12'.
--
-- KEYS[1]   the set of whom the first user follows
-- KEYS[2]   the set of whom the second user follows
-- ARGV[1]   the marker that the first set has if it is up to date
-- ARGV[2]   the marker that the second set has if it is up to date
--
-- Result: the user ids that are in both sets, or nil if either set is missing or outdated.

local first_set, second_set = KEYS[1], KEYS[2]
local first_marker, second_marker = ARGV[1], ARGV[2]

if redis.call('SISMEMBER', first_set, first_marker) == 0 then return false end
if redis.call('SISMEMBER', second_set, second_marker) == 0 then return false end

local user_ids = {}
for _, member in ipairs(redis.call('SINTER', first_set, second_set)) do
  -- If both users happen to be at the same version, the marker is in the intersection too.
  if member ~= first_marker then user_ids[#user_ids + 1] = member end
end
return user_ids
