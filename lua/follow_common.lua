#!lua flags=no-writes
-- Intersects the sets of whom two users follow.
-- KEYS: the two sets.  ARGV: the version mark that each must hold.
-- Result: the user ids in both, or nil if a set is missing or outdated.

for i = 1, 2 do
  if redis.call('SISMEMBER', KEYS[i], ARGV[i]) == 0 then return false end
end

local ids = {}
for _, member in ipairs(redis.call('SINTER', KEYS[1], KEYS[2])) do
  if member ~= ARGV[1] then ids[#ids + 1] = member end
end
return ids
