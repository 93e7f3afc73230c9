#!lua
-- Appends posts to the feed's stream while it has room. The outbox in MySQL keeps those left out.
-- KEYS: stream.  ARGV: the most entries, the stream's lifetime in seconds, then post ids.  Result: how many were appended.

local count = math.max(0, math.min(#ARGV - 2, ARGV[1] - redis.call('XLEN', KEYS[1])))
for i = 1, count do redis.call('XADD', KEYS[1], '*', 'blogId', ARGV[i + 2]) end
redis.call('EXPIRE', KEYS[1], ARGV[2])
return count
