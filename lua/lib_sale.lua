-- Shared by every script that touches a sale.
--
-- KEYS[1]   the order stream
-- KEYS[2]   its ledger, a hash of the stream's epoch and positions
-- KEYS[3]   the sorted set of the stream's sales
-- KEYS[4]   the hash of the idempotency keys with which orders were won
-- KEYS[5..] five keys for each sale:
--             hash        its settings and stock
--             buyers      a hash from holder to order id. A holder is a user id for a buyer's first unit, and has the
--                         unit's number after it for any other, as in 55#2.
--             offers      a sorted set of the people for whom a unit is held, by deadline on the sale's offer clock
--             waiting     a sorted set of the people who wait, in order of joining
--             recipients  a text that only grows while the sale stays loaded: the user id of everyone who has been
--                         given a unit or an offer, each followed by a comma. The APIs read it piece by piece, and so
--                         know whom they may refuse without naming them to Redis.
--
-- The waiting list of a draw holds only the head of the drawn order. The hash's field 'behind' counts the other
-- entrants, and is UNDRAWN before the draw. Unless it is 0, units are sold only through offers.
--
-- A position counts the entries appended to the stream since its epoch began. An entry holds many orders, and the
-- ledger's field 'extra' counts the stream's orders beyond one for each entry.
-- Ids stay strings throughout, because Lua's numbers would round them.

local STREAM, LEDGER, SALES, REQUESTS = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local STREAM_KEY_COUNT, SALE_KEY_COUNT = 4, 5
-- This member of SALES is no sale. It is there from the start of an epoch, so that losing the set shows.
local SALES_MARKER = '0'
local UNDRAWN = -1

-- Formats a number for Redis. Lua's own conversion would write a large one with an exponent.
local function integer(number) return string.format('%d', number) end

-- Returns what follows a user id or a voucher id to name one of a buyer's units.
local function unit_suffix(number) return number > 1 and '#' .. number or '' end

local function now_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Describes the server that runs the script. Its id is the replication id, which changes with every restart and
-- promotion, or '' on a replica.
local function read_server()
  local info = redis.call('INFO', 'replication')
  local _, online_replicas = info:gsub('state=online', '')
  return {
    id = info:find('role:master', 1, true) and info:match('master_replid:(%x+)') or '',
    promoted_from = info:match('master_replid2:(%x+)') or '',
    replicas = online_replicas,
  }
end

-- Returns the ledger and the server. The ledger is nil if this Redis may lack data: the ledger is missing, was written
-- on another server or before a restart, counts more entries than the stream has, or is older than least_epoch.
local function read_ledger(least_epoch)
  local server = read_server()
  local epoch, written_on, added, removed, stored, settled, extra =
    unpack(redis.call('HMGET', LEDGER, 'epoch', 'server', 'added', 'removed', 'stored', 'settled', 'extra'))
  if not epoch or written_on ~= server.id or tonumber(epoch) < tonumber(least_epoch) then return nil, server end
  local length = redis.call('XLEN', STREAM)
  if length < added - removed or not redis.call('ZSCORE', SALES, SALES_MARKER) then return nil, server end
  extra = length > 0 and tonumber(extra) or 0
  return {
    epoch = epoch, added = removed + length, stored = tonumber(stored), settled = tonumber(settled),
    extra = extra, backlog = length + extra,
  }, server
end

-- Returns the keys of the n-th sale in KEYS.
local function sale_keys(n)
  local before = STREAM_KEY_COUNT + SALE_KEY_COUNT * (n - 1)
  local hash, buyers, offers, waiting, recipients = unpack(KEYS, before + 1, before + SALE_KEY_COUNT)
  return { hash = hash, buyers = buyers, offers = offers, waiting = waiting, recipients = recipients }
end

-- Notes that these people, of whom there must be at least one, have been given a unit or an offer.
local function add_recipients(sale, user_ids)
  sale.recipients_length = redis.call('APPEND', sale.recipients, table.concat(user_ids, ',') .. ',')
  redis.call('HSET', sale.hash, 'recipientsLength', integer(sale.recipients_length))
end

-- Returns the keys and fields of the n-th sale, or nil if it may not be sold from: it is being loaded, it is left from
-- another epoch, its units do not add up to its total, or its list of recipients is not whole.
local function read_loaded_sale(ledger, n)
  if not ledger then return nil end
  local sale = sale_keys(n)
  local epoch, loader, version, stock, total, outside, begins, ends, paused, offer_ms, offer_clock, offer_clock_at,
    loaded_by, recipients_length, behind, limit =
    unpack(redis.call('HMGET', sale.hash, 'epoch', 'loader', 'version', 'stock', 'total', 'outside', 'begin', 'end',
      'paused', 'offerMs', 'offerClock', 'offerClockAt', 'loadedBy', 'recipientsLength', 'behind', 'limit'))
  if epoch ~= ledger.epoch or loader then return nil end
  sale.loaded_by, sale.recipients_length = loaded_by, tonumber(recipients_length)
  if redis.call('STRLEN', sale.recipients) ~= sale.recipients_length then return nil end

  sale.version, sale.paused, sale.offer_ms = tonumber(version), paused == '1', tonumber(offer_ms)
  sale.stock, sale.total, sale.outside = tonumber(stock), tonumber(total), tonumber(outside)
  sale.begins, sale.ends, sale.behind = tonumber(begins), tonumber(ends), tonumber(behind) or 0
  sale.offer_clock, sale.offer_clock_at = tonumber(offer_clock), tonumber(offer_clock_at)
  sale.limit = tonumber(limit) or 1
  sale.held, sale.offered = redis.call('HLEN', sale.buyers), redis.call('ZCARD', sale.offers)
  if not sale.stock or sale.stock + sale.held + sale.offered + sale.outside ~= sale.total then return nil end
  return sale
end

-- Returns the sale of a script that works on one, if it is loaded in least_epoch or later.
local function read_only_sale(least_epoch) return read_loaded_sale(read_ledger(least_epoch), 1) end
