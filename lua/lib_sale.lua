-- Shared by the scripts that touch sales. All take the same KEYS: the stream, its ledger and its list of sales,
-- then four for each sale: its settings and stock, buyers, offers and waiting list.
-- Ids stay strings throughout, because Lua's numbers would round them.

local STREAM, LEDGER, SALES = KEYS[1], KEYS[2], KEYS[3]

local function whole(number) return string.format('%d', number) end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function run_id() return redis.call('INFO', 'server'):match('run_id:(%x+)') end

-- Returns the ledger, or nil if Redis may have forgotten something: the ledger is missing,
-- was written on another server or before a restart, or counts more entries than the stream has.
local function open_ledger()
  local fields = redis.call('HMGET', LEDGER, 'epoch', 'runId', 'added', 'removed', 'settled')
  if not fields[1] or fields[2] ~= run_id() then return nil end
  local length, removed = redis.call('XLEN', STREAM), tonumber(fields[4])
  if length < fields[3] - removed then return nil end
  return { epoch = fields[1], added = removed + length, removed = removed, settled = tonumber(fields[5]) }
end

local function keys_of(n)
  return { key = KEYS[4 * n], buyers = KEYS[4 * n + 1], offers = KEYS[4 * n + 2], waiting = KEYS[4 * n + 3] }
end

-- Returns the n-th sale, or nil if it is closed: being loaded, left from another epoch, or short of a unit.
local function open_sale(ledger, n)
  local sale = keys_of(n)
  local fields = redis.call('HMGET', sale.key,
    'epoch', 'loader', 'version', 'stock', 'total', 'outside', 'begin', 'end', 'paused', 'offerMs')
  if not ledger or fields[1] ~= ledger.epoch or fields[2] then return nil end
  sale.version, sale.stock, sale.total = tonumber(fields[3]), tonumber(fields[4]), tonumber(fields[5])
  sale.outside, sale.begins, sale.ends = tonumber(fields[6]), tonumber(fields[7]), tonumber(fields[8])
  sale.paused, sale.offer_ms = fields[9] == '1', tonumber(fields[10])
  sale.held, sale.offered = redis.call('HLEN', sale.buyers), redis.call('ZCARD', sale.offers)
  if not sale.stock or sale.stock + sale.held + sale.offered + sale.outside ~= sale.total then return nil end
  return sale
end

-- Notes that a sale has entries up to the end of the stream, and returns that position.
local function note_appended(ledger, count, voucher_id)
  ledger.added = ledger.added + count
  redis.call('HSET', LEDGER, 'added', whole(ledger.added))
  redis.call('ZADD', SALES, whole(ledger.added), voucher_id)
  return ledger.added
end

-- Sets the stock to sale.stock, after offering as many of those units as it can to people who wait.
-- Units are therefore on open sale only while nobody waits.
local function restock(sale)
  local deadline = whole(now_ms() + sale.offer_ms)
  local first = redis.call('ZPOPMIN', sale.waiting, whole(sale.stock))
  for i = 1, #first, 2 do redis.call('ZADD', sale.offers, deadline, first[i]) end
  redis.call('HSET', sale.key, 'stock', whole(sale.stock - #first / 2))
end

-- Stores the six settings that start at ARGV[at].
local function store_settings(sale, at)
  redis.call('HSET', sale.key, 'version', ARGV[at], 'total', ARGV[at + 1], 'begin', ARGV[at + 2],
    'end', ARGV[at + 3], 'paused', ARGV[at + 4], 'offerMs', ARGV[at + 5])
  sale.total, sale.offer_ms = tonumber(ARGV[at + 1]), tonumber(ARGV[at + 5])
end
