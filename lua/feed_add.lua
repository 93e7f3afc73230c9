#!lua
-- Adds posts to an inbox that exists, and drops the oldest posts past its capacity. A worker calls it to deliver
-- one post, and an API to finish a rebuild. The inbox's marker, the member with the score +inf, is never dropped.
--
-- KEYS[1]   the inbox, a sorted set
-- ARGV[1]   how many posts the inbox may hold
-- ARGV[2]   the token that a rebuild left as the marker, or '' for a delivery
-- ARGV[3]   the version marker that replaces the token, or '' for a delivery
-- ARGV[4..] a score and a member for each post
--
-- Result: 1 if the posts were added, or 0 if the inbox is gone or belongs to another rebuild.

local inbox = KEYS[1]
local capacity, rebuild_token, version_marker = tonumber(ARGV[1]), ARGV[2], ARGV[3]
local scores_and_members = { unpack(ARGV, 4) }

if redis.call('EXISTS', inbox) == 0 then return 0 end
if rebuild_token ~= '' then
  if not redis.call('ZSCORE', inbox, rebuild_token) then return 0 end
  -- The new marker is added first, because Redis deletes a set that becomes empty, and its lifetime with it.
  redis.call('ZADD', inbox, '+inf', version_marker)
  redis.call('ZREM', inbox, rebuild_token)
end
if #scores_and_members > 0 then redis.call('ZADD', inbox, unpack(scores_and_members)) end
local members_kept = capacity + 1 -- the marker is a member too
redis.call('ZREMRANGEBYRANK', inbox, 0, -(members_kept + 1))
return 1
