#!lua
-- Appends posts to the feed's stream while it has room, and renews the stream's lifetime.
-- A post that is left out stays in MySQL's outbox, and is announced again later.
--
-- KEYS[1]   the stream
-- ARGV[1]   the most entries that the stream may have
-- ARGV[2]   the stream's lifetime in seconds
-- ARGV[3..] the ids of the posts; there may be none
--
-- Result: how many posts were appended.

local stream = KEYS[1]
local max_entries, lifetime_seconds = tonumber(ARGV[1]), ARGV[2]
local post_ids = { unpack(ARGV, 3) }

local room = math.max(0, max_entries - redis.call('XLEN', stream))
local count = math.min(#post_ids, room)
for i = 1, count do redis.call('XADD', stream, '*', 'blogId', post_ids[i]) end
redis.call('EXPIRE', stream, lifetime_seconds)
return count
