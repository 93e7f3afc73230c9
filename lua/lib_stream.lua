-- Shared by the scripts that look after a consumer group.

-- Turns a flat list of names and values into a table.
local function fields_of(list)
  local fields = {}
  for i = 1, #list, 2 do fields[list[i]] = list[i + 1] end
  return fields
end

local function is_before(a, b)
  local a_ms, a_seq = a:match('(%d+)-(%d+)')
  local b_ms, b_seq = b:match('(%d+)-(%d+)')
  if a_ms ~= b_ms then return #a_ms < #b_ms or (#a_ms == #b_ms and a_ms < b_ms) end
  return tonumber(a_seq) < tonumber(b_seq)
end

-- Removes the entries that every group has acknowledged, and counts them in the ledger.
local function trim(stream, ledger)
  local keep_from
  for _, list in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
    local group = fields_of(list)
    local ms, seq = group['last-delivered-id']:match('(%d+)-(%d+)')
    local needed = string.format('%s-%d', ms, seq + 1)
    if group.pending > 0 then needed = redis.call('XPENDING', stream, group.name)[2] end
    if not keep_from or is_before(needed, keep_from) then keep_from = needed end
  end
  if not keep_from then return end
  local length = redis.call('XLEN', stream)
  local removed = redis.call('XTRIM', stream, 'MINID', keep_from)
  local counts = redis.call('HMGET', ledger, 'added', 'removed')
  if removed > 0 and counts[1] then
    -- Entries that others appended are counted first, so that they cannot later hide a deletion.
    local added = math.max(tonumber(counts[1]), counts[2] + length)
    redis.call('HSET', ledger, 'added', string.format('%d', added), 'removed', string.format('%d', counts[2] + removed))
  end
end
