#!lua flags=no-writes
-- Reports how far a group is behind its stream. The "lag" that Redis keeps for a group is not used,
-- because it is wrong after the stream has been trimmed.
--
-- KEYS[1]   the stream, which may be missing
-- ARGV[1]   the group's name; a missing group counts as having read nothing
--
-- Result: a flat list of
--   1. the stream's length
--   2. the number of entries that the group has read and not acknowledged
--   3. the age in milliseconds of the oldest entry that it has not acknowledged, read or not; 0 if there is none
--   and then, for each consumer: its name, its number of pending entries, and its idle time in milliseconds
--include lib_stream

local stream = KEYS[1]
local group_name = ARGV[1]

if redis.call('EXISTS', stream) == 0 then return { 0, 0, 0 } end

local pending, consumers = 0, {}
local unread_from, oldest_id = '-', nil
for _, list in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
  local group = fields_of(list)
  if group.name == group_name then
    pending = group.pending
    unread_from = '(' .. group['last-delivered-id']
    consumers = redis.call('XINFO', 'CONSUMERS', stream, group_name)
    if pending > 0 then oldest_id = oldest_pending_id(stream, group_name) end
  end
end
if not oldest_id then
  local first_unread = redis.call('XRANGE', stream, unread_from, '+', 'COUNT', 1)[1]
  oldest_id = first_unread and first_unread[1]
end

local age_ms = 0
if oldest_id then
  local time = redis.call('TIME')
  local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
  local added_ms = split_id(oldest_id)
  age_ms = math.max(0, now_ms - added_ms)
end

local result = { redis.call('XLEN', stream), pending, age_ms }
for _, list in ipairs(consumers) do
  local consumer = fields_of(list)
  table.insert(result, consumer.name)
  table.insert(result, consumer.pending)
  table.insert(result, consumer.idle)
end
return result
