#!lua
-- Edits a GEO set, if it is in the state that the edit starts from.
-- KEYS: GEO set, its digest.  ARGV: digest before, digest after, lifetime in ms, then for each shop: 1 (add) or -1, id, longitude, latitude.
-- Result: 1 edited, 0 left alone.
if redis.call('GET', KEYS[2]) ~= ARGV[1] then return 0 end
for i = 4, #ARGV, 4 do
  if ARGV[i] == '1' then
    redis.call('GEOADD', KEYS[1], ARGV[i + 2], ARGV[i + 3], ARGV[i + 1])
  else
    redis.call('ZREM', KEYS[1], ARGV[i + 1])
  end
end
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3])
return 1
