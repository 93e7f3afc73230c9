#!lua flags=no-writes
-- Reads how far a group is behind. The group's own "lag" is wrong after trims, so it is not used.
-- KEYS: stream.  ARGV: group.
-- Result: length, pending entries, age in ms of the oldest entry that the group has not acknowledged (0 if none);
--         then for each consumer: name, pending entries, idle ms.
--include lib_stream

local stream, name = KEYS[1], ARGV[1]
if redis.call('EXISTS', stream) == 0 then return { 0, 0, 0 } end

local result, unread_from, oldest = { redis.call('XLEN', stream), 0, 0 }, '-', nil
for _, list in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  local group = fields_of(list)
  if group.name == name then
    result[2], unread_from = group.pending, '(' .. group['last-delivered-id']
    if group.pending > 0 then oldest = redis.call('XPENDING', stream, name)[2] end
    for _, member in ipairs(redis.call('XINFO', 'CONSUMERS', stream, name)) do
      local consumer = fields_of(member)
      for _, value in ipairs({ consumer.name, consumer.pending, consumer.idle }) do result[#result + 1] = value end
    end
  end
end

if not oldest then
  local unread = redis.call('XRANGE', stream, unread_from, '+', 'COUNT', 1)[1]
  oldest = unread and unread[1]
end
if oldest then
  local time = redis.call('TIME')
  result[3] = math.max(0, time[1] * 1000 + math.floor(time[2] / 1000) - oldest:match('%d+'))
end
return result
