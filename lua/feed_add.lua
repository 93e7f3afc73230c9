#!lua
-- Adds posts to an inbox that exists, and drops the oldest past the cap. The inbox's mark, scored +inf, stays.
-- KEYS: inbox.
-- ARGV: cap, the mark of a rebuild and the mark to replace it with (both '' for a push), then a score and a member for each post.
-- Result: 1, or 0 if the inbox is gone or another rebuild has taken it over.

local inbox, claim = KEYS[1], ARGV[2]

if redis.call('EXISTS', inbox) == 0 then return 0 end
if claim ~= '' then
  if not redis.call('ZSCORE', inbox, claim) then return 0 end
  -- In this order, because a set that becomes empty loses its lifetime.
  redis.call('ZADD', inbox, '+inf', ARGV[3])
  redis.call('ZREM', inbox, claim)
end
if #ARGV > 3 then redis.call('ZADD', inbox, unpack(ARGV, 4)) end
redis.call('ZREMRANGEBYRANK', inbox, 0, -(ARGV[1] + 2))
return 1
