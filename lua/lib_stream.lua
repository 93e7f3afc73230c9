-- Functions for the scripts that look after a consumer group. They read no KEYS or ARGV of their own.

-- Turns a flat list of names and values, such as XINFO returns, into a table.
local function fields_of(list)
  local fields = {}
  for i = 1, #list, 2 do fields[list[i]] = list[i + 1] end
  return fields
end

-- Returns the two parts of an entry id as strings: its time in milliseconds, and its sequence number.
local function split_id(id)
  return id:match('(%d+)-(%d+)')
end

-- Reports whether entry id a comes before b. Times are compared as text, since they may be too large for a Lua number.
local function is_before(a, b)
  local a_ms, a_seq = split_id(a)
  local b_ms, b_seq = split_id(b)
  if a_ms ~= b_ms then return #a_ms < #b_ms or (#a_ms == #b_ms and a_ms < b_ms) end
  return tonumber(a_seq) < tonumber(b_seq)
end

-- Returns the id of the oldest entry that a group has read and not acknowledged. There must be one.
local function oldest_pending_id(stream, group_name)
  return redis.call('XPENDING', stream, group_name)[2]
end

-- Removes the entries that every group has acknowledged. If the ledger exists, they are added to its count of
-- removed entries, so that the stream's writer can tell this trimming from a loss.
local function trim(stream, ledger)
  local keep_from
  for _, list in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
    local group = fields_of(list)
    local ms, seq = split_id(group['last-delivered-id'])
    local first_needed = string.format('%s-%d', ms, seq + 1)
    if group.pending > 0 then first_needed = oldest_pending_id(stream, group.name) end
    if not keep_from or is_before(first_needed, keep_from) then keep_from = first_needed end
  end
  if not keep_from then return end

  local length = redis.call('XLEN', stream)
  local trimmed = redis.call('XTRIM', stream, 'MINID', keep_from)
  local added, removed = unpack(redis.call('HMGET', ledger, 'added', 'removed'))
  if trimmed > 0 and added then
    -- Another program may have appended entries without counting them. They are counted as added now,
    -- because the surplus would otherwise hide a later deletion of as many entries.
    added = math.max(tonumber(added), removed + length)
    redis.call('HSET', ledger, 'added', string.format('%d', added), 'removed', string.format('%d', removed + trimmed))
  end
end
