#!lua flags=allow-oom
-- Creates the group if it is missing, shows that a consumer is alive (or removes it), removes dead consumers and trims.
-- KEYS: stream, ledger.  ARGV: group, consumer, milliseconds of silence that mean dead, 'stay' or 'leave'.  Result: 1.
--include lib_stream

local stream, group, me = KEYS[1], ARGV[1], ARGV[2]

-- At 0, so that entries older than the group are not skipped.
local created = redis.pcall('XGROUP', 'CREATE', stream, group, '0', 'MKSTREAM')
if created.err and not created.err:find('BUSYGROUP') then return created end

-- On Redis 7.0 an empty poll does not reset a consumer's idle time; reading its history does.
redis.call('XREADGROUP', 'GROUP', group, me, 'COUNT', '1', 'STREAMS', stream, '18446744073709551615-0')

for _, list in ipairs(redis.call('XINFO', 'CONSUMERS', stream, group)) do
  local consumer = fields_of(list)
  local gone = consumer.idle > tonumber(ARGV[3]) or (consumer.name == me and ARGV[4] == 'leave')
  -- Deleting a consumer discards its pending entries for good.
  if gone and consumer.pending == 0 then redis.call('XGROUP', 'DELCONSUMER', stream, group, consumer.name) end
end

trim(stream, KEYS[2])
return 1
