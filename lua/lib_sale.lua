-- Shared by every script that touches a sale.
--
-- KEYS[1]   the order stream
-- KEYS[2]   its ledger, a hash of the stream's epoch and positions
-- KEYS[3]   the sorted set of the stream's sales
-- KEYS[4..] four keys for each sale:
--             hash     its settings and stock
--             buyers   a hash from user id to order id
--             offers   a sorted set of the people for whom a unit is held, by deadline
--             waiting  a sorted set of the people who wait, in order of joining
--
-- A position counts the entries appended to the stream since its epoch began.
-- Ids stay strings throughout, because Lua's numbers would round them.

local STREAM, LEDGER, SALES = KEYS[1], KEYS[2], KEYS[3]
local STREAM_KEY_COUNT, SALE_KEY_COUNT = 3, 4

-- Formats a number for Redis. Lua's own conversion would write a large one with an exponent.
local function integer(number) return string.format('%d', number) end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function run_id() return redis.call('INFO', 'server'):match('run_id:(%x+)') end

-- Returns the ledger, or nil if Redis may have lost data. That is so if the ledger is missing, was written on another
-- server or before a restart, or counts more entries than the stream has.
local function read_ledger()
  local epoch, written_by, added, removed, settled =
    unpack(redis.call('HMGET', LEDGER, 'epoch', 'runId', 'added', 'removed', 'settled'))
  if not epoch or written_by ~= run_id() then return nil end
  local length = redis.call('XLEN', STREAM)
  if length < added - removed then return nil end
  return { epoch = epoch, added = removed + length, removed = tonumber(removed), settled = tonumber(settled) }
end

-- Returns the four keys of the n-th sale in KEYS.
local function sale_keys(n)
  local before = STREAM_KEY_COUNT + SALE_KEY_COUNT * (n - 1)
  local hash, buyers, offers, waiting = unpack(KEYS, before + 1, before + SALE_KEY_COUNT)
  return { hash = hash, buyers = buyers, offers = offers, waiting = waiting }
end

-- Returns the keys and fields of the n-th sale, or nil if it may not be sold from: it is being loaded, it is left from
-- another epoch, or its units do not add up to its total.
local function read_loaded_sale(ledger, n)
  local sale = sale_keys(n)
  local epoch, loader, version, stock, total, outside, begins, ends, paused, offer_ms = unpack(redis.call('HMGET',
    sale.hash, 'epoch', 'loader', 'version', 'stock', 'total', 'outside', 'begin', 'end', 'paused', 'offerMs'))
  if not ledger or epoch ~= ledger.epoch or loader then return nil end

  sale.version, sale.paused, sale.offer_ms = tonumber(version), paused == '1', tonumber(offer_ms)
  sale.stock, sale.total, sale.outside = tonumber(stock), tonumber(total), tonumber(outside)
  sale.begins, sale.ends = tonumber(begins), tonumber(ends)
  sale.held, sale.offered = redis.call('HLEN', sale.buyers), redis.call('ZCARD', sale.offers)
  if not sale.stock or sale.stock + sale.held + sale.offered + sale.outside ~= sale.total then return nil end
  return sale
end

-- Records that count entries of one sale were appended, and returns the stream's new position.
local function record_appended(ledger, count, voucher_id)
  ledger.added = ledger.added + count
  redis.call('HSET', LEDGER, 'added', integer(ledger.added))
  redis.call('ZADD', SALES, integer(ledger.added), voucher_id)
  return ledger.added
end

-- Offers the sale's free units to the people who wait, and stores what is left as its stock.
-- Units are therefore on open sale only while nobody waits.
local function offer_and_store_stock(sale)
  local deadline = integer(now_ms() + sale.offer_ms)
  local people_and_scores = redis.call('ZPOPMIN', sale.waiting, integer(sale.stock))
  for i = 1, #people_and_scores, 2 do redis.call('ZADD', sale.offers, deadline, people_and_scores[i]) end
  redis.call('HSET', sale.hash, 'stock', integer(sale.stock - #people_and_scores / 2))
end

-- Names a sale's six settings, given in the order in which scripts take them.
local function name_settings(version, total, begins_ms, ends_ms, paused, offer_ms)
  return {
    version = version, total = total, begins_ms = begins_ms, ends_ms = ends_ms, paused = paused, offer_ms = offer_ms,
  }
end

local function store_settings(sale, settings)
  redis.call('HSET', sale.hash, 'version', settings.version, 'total', settings.total, 'begin', settings.begins_ms,
    'end', settings.ends_ms, 'paused', settings.paused, 'offerMs', settings.offer_ms)
  sale.total, sale.offer_ms = tonumber(settings.total), tonumber(settings.offer_ms)
end
