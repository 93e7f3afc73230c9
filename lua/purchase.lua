#!lua
-- Decides a batch of purchases, for any number of sales on one stream.
--
-- KEYS      as in lib_sale.lua, and then the login of each purchase, unless the API has checked them all
-- ARGV[1]   the time on Redis's clock after which this sending must do nothing, in milliseconds
-- ARGV[2]   the time on the calling API's clock, in milliseconds
-- ARGV[3]   the epoch that the API has joined
-- ARGV[4]   the highest position of the stream that it has seen
-- ARGV[5]   the most orders that the stream may hold
-- ARGV[6]   how many replicas must be online
-- ARGV[7]   1 if the API sends WAIT next, otherwise 0
-- ARGV[8]   the lifetime to which a login that is looked up is renewed, in seconds
-- ARGV[9]   the most bytes of a sale's recipients to return
-- ARGV[10]  how many sales the batch has
-- ARGV[11..] for each sale:
--             its voucher id
--             the loading of the sale whose recipients the API has read, and how many bytes of them
--             whether the API asks for a lease (1 or 0)
--             a count, which may be 0, whether idempotency keys follow, and whether units do (each 1 or 0)
--             that many buyers, each a user id or 0 to look it up
--             a new order id for each of them, or 0 if they may not win until the API has checked the sale's rules
--             perhaps the hash of each one's key, or 0 for none
--             perhaps the number of the unit that each asks for; otherwise all ask for their first
--
-- Result: an error that begins with LATE, or a list of
--   1. 1 if the ledger is intact and of the API's epoch, otherwise 0
--   2. the position up to which entries were appended
--   3. the position up to which the workers have stored them
--   4. how many replicas are online
--   and then for each sale, first for each of its purchases one of
--      a number                one of the refusals named below
--      a negative number       the unit is above the sale's limit, which is this number without its sign
--      user_id                 the buyer has won, with the order id that was given for them
--      {user_id, order_id}     the buyer holds this order for the unit already
--      {user_id, order_id, 1}  the buyer won this order with the same idempotency key
--   and after those, what anyone who is no recipient would now be told:
--      {}                      that depends on the purchase
--      {refusal, loading, length, offset, text, leased}
--                              with the length of the recipients, a piece of them that the API lacks, and 1 if it may
--                              go on giving that refusal for as long as a lease lasts
--
-- A batch that is sent twice finds its own order ids in the results, so it sells nothing twice.
--include lib_sale
--include lib_buyers
--include lib_leases

local SOLD_OUT, NOT_STARTED, ENDED, PAUSED, NOT_LOADED, BUSY, NO_LOGIN, KEY_REUSED = 1, 2, 3, 4, 5, 6, 7, 8
local WOULD_WIN = 9
-- Redis's clock opens and ends a sale for every API at the same instant. If an API's clock is further off than this
-- and puts the moment on the other side of the sale's start or end, nobody knows which is right.
local CLOCK_TOLERANCE_MS = 2000
-- Nothing holds a sale's opening back for a lease, so none is given this close to it, whichever one clock is wrong.
local NO_LEASE_BEFORE_OPENING_MS = CLOCK_TOLERANCE_MS + 200
local ORDERS_PER_ENTRY = 250
local NO_KEY, NO_ORDER_ID = '0', '0'

-- Lua reads locals faster than globals, and these are used for every purchase.
local ARGV, call = ARGV, redis.call

local deadline, caller_now, caller_epoch = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
local seen_position, backlog_limit, min_replicas = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local wait_follows, login_seconds = ARGV[7] == '1', ARGV[8]
local most_recipient_bytes, sale_count = tonumber(ARGV[9]), tonumber(ARGV[10])
local FIRST_SALE = 11

local now = now_ms()
if now > deadline then return redis.error_reply('LATE this sending arrived after its deadline') end
local earliest_now = math.min(now, caller_now + CLOCK_TOLERANCE_MS)
local latest_now = math.max(now, caller_now - CLOCK_TOLERANCE_MS)

local ledger, server = read_ledger(caller_epoch)
if ledger and (ledger.epoch ~= caller_epoch or ledger.added < seen_position) then ledger = nil end
local backlog_room = (ledger and server.replicas >= min_replicas) and backlog_limit - ledger.backlog or 0

-- A script cannot roll back. Reading each key that will be written makes a key of the wrong type fail the script now,
-- before anything has changed.
local sales = {}
for n = 1, sale_count do sales[n] = read_loaded_sale(ledger, n) or false end
call('HLEN', REQUESTS)

local results, result_count = { 0, 0, 0, server.replicas }, 4

-- Returns the refusal for all who hold no order, even for those with an offer, or false if the sale is selling.
local function refusal_by_settings(sale)
  local clocks_disagree = latest_now >= sale.ends or earliest_now < sale.begins
  return (earliest_now >= sale.ends and ENDED) or ((latest_now < sale.begins or sale.behind == UNDRAWN) and NOT_STARTED)
    or (sale.paused and PAUSED) or (clocks_disagree and BUSY)
end

-- Returns how many units can be bought without an offer.
local function open_stock(sale) return sale.behind == 0 and sale.stock or 0 end

-- Returns the field in REQUESTS of each purchase, and what those fields hold.
local function read_requests(buyers, request_keys)
  local fields, wins = {}, {}
  for i = 1, #buyers do fields[i] = buyers[i] .. ':' .. request_keys[i] end
  for i, win in ipairs(call('HMGET', REQUESTS, unpack(fields))) do wins[fields[i]] = win end
  return fields, wins
end

-- Returns the result for a key that has won before, or nil if that win does not count. Loading a sale renews the wins
-- that MySQL has, so a win of another epoch is an order that was never acknowledged.
-- What is wanted is a voucher id with the suffix of a unit.
local function repeated_result(win, buyer, wanted)
  local epoch, won, order_id = win:match('(%d+):([%d#]+):(%d+)')
  if won ~= wanted then return KEY_REUSED end
  if epoch == ledger.epoch then return { buyer, order_id, 1 } end
end

-- Appends orders to the stream, many to an entry. Each is given as id:holder or id:holder:key.
local function append_orders(voucher_id, orders)
  for first = 1, #orders, ORDERS_PER_ENTRY do
    local last = math.min(first + ORDERS_PER_ENTRY - 1, #orders)
    call('XADD', STREAM, '*', 'voucherId', voucher_id, 'epoch', ledger.epoch, 'count', last - first + 1,
      'orders', table.concat(orders, ',', first, last))
    ledger.added, ledger.extra = ledger.added + 1, ledger.extra + last - first
  end
  call('HSET', LEDGER, 'added', integer(ledger.added), 'extra', integer(ledger.extra))
  call('ZADD', SALES, integer(ledger.added), voucher_id)
end

-- Returns each purchase's field in the hash of buyers.
local function holders_of(buyers, units)
  if not units then return buyers end
  local holders = {}
  for i = 1, #buyers do holders[i] = buyers[i] .. unit_suffix(units[i]) end
  return holders
end

-- Decides the purchases of one loaded sale. The new order id of buyers[i] is ARGV[before_order_ids + i].
-- request_keys is false if none of the purchases has an idempotency key, and units if all are for a first unit.
local function sell(sale, voucher_id, buyers, before_order_ids, request_keys, units)
  local refusal, stock = refusal_by_settings(sale), open_stock(sale)
  local reserved_stock = sale.stock - stock
  local holders = holders_of(buyers, units)
  local earlier_orders = call('HMGET', sale.buyers, unpack(holders))
  local request_fields, wins_by_field
  if request_keys then request_fields, wins_by_field = read_requests(buyers, request_keys) end
  local order_of_winner, winners, winners_and_orders, orders, winner_count, fields_and_wins = {}, {}, {}, {}, 0, {}
  for i = 1, #buyers do
    local buyer, holder = buyers[i], holders[i]
    local order_id = earlier_orders[i] or order_of_winner[holder]
    local field = request_keys and request_keys[i] ~= NO_KEY and request_fields[i]
    local wanted = field and (units and voucher_id .. unit_suffix(units[i]) or voucher_id)
    local result = (buyer == NOBODY and NO_LOGIN)
      or (field and wins_by_field[field] and repeated_result(wins_by_field[field], buyer, wanted))
      or (order_id and { buyer, order_id })
      or (units and units[i] > sale.limit and -sale.limit)
      or refusal
    if not result then
      local offer_deadline = sale.offered > 0 and call('ZSCORE', sale.offers, buyer)
      -- An offer that has run out may be in the feed as lapsed already, so it counts only if there is a unit anyway.
      local has_offer = offer_deadline and (stock > 0 or tonumber(offer_deadline) > sale.offer_clock)
      if stock <= 0 and not has_offer then
        result = SOLD_OUT
      elseif backlog_room <= 0 then
        result = BUSY
      elseif ARGV[before_order_ids + i] == NO_ORDER_ID then
        result = WOULD_WIN
      else
        order_id = ARGV[before_order_ids + i]
        if field then
          wins_by_field[field] = ledger.epoch .. ':' .. wanted .. ':' .. order_id
          table.insert(fields_and_wins, field)
          table.insert(fields_and_wins, wins_by_field[field])
        end
        if has_offer then call('ZREM', sale.offers, buyer) else stock = stock - 1 end
        backlog_room = backlog_room - 1
        winner_count = winner_count + 1
        order_of_winner[holder] = order_id
        winners[winner_count] = buyer
        winners_and_orders[2 * winner_count - 1] = holder
        winners_and_orders[2 * winner_count] = order_id
        orders[winner_count] = field and order_id .. ':' .. holder .. ':' .. request_keys[i]
          or order_id .. ':' .. holder
        result = buyer
      end
    end
    results[result_count + i] = result
  end
  if winner_count == 0 then return end

  append_orders(voucher_id, orders)
  call('HSET', sale.buyers, unpack(winners_and_orders))
  add_recipients(sale, winners)
  sale.stock = stock + reserved_stock
  call('HSET', sale.hash, 'stock', integer(sale.stock))
  if #fields_and_wins > 0 then call('HSET', REQUESTS, unpack(fields_and_wins)) end
end

local function may_be_leased(sale, refusal)
  if refusal == NOT_STARTED then return math.max(now, caller_now) + NO_LEASE_BEFORE_OPENING_MS < sale.begins end
  return refusal == SOLD_OUT or refusal == PAUSED
end

-- Returns the last of a sale's results; see the header.
local function public_refusal(sale, known_loading, known_length, wants_lease)
  local refusal = sale and (refusal_by_settings(sale) or (open_stock(sale) <= 0 and SOLD_OUT))
  if not refusal then return {} end
  local offset = (known_loading == sale.loaded_by and known_length <= sale.recipients_length) and known_length or 0
  local ends_before = math.min(offset + most_recipient_bytes, sale.recipients_length)
  local text = ends_before > offset and call('GETRANGE', sale.recipients, offset, ends_before - 1) or ''
  local leased = wants_lease and ends_before == sale.recipients_length and may_be_leased(sale, refusal)
    and try_to_lease(sale, now)
  return { refusal, sale.loaded_by, sale.recipients_length, offset, text, leased and 1 or 0 }
end

local sale_start, before_logins = FIRST_SALE, STREAM_KEY_COUNT + SALE_KEY_COUNT * sale_count
local logins_follow = #KEYS > before_logins
for _, sale in ipairs(sales) do
  local voucher_id, known_loading, known_length, wants_lease, count, has_keys, has_units =
    unpack(ARGV, sale_start, sale_start + 6)
  count, has_keys, has_units = tonumber(count), has_keys == '1', has_units == '1'
  local first_buyer = sale_start + 7
  local last_buyer = first_buyer + count - 1
  local last_order_id = last_buyer + count
  local last_key = last_order_id + (has_keys and count or 0)
  local last_unit = last_key + (has_units and count or 0)

  local buyers = { unpack(ARGV, first_buyer, last_buyer) }
  if logins_follow then check_logins(buyers, before_logins, login_seconds) end
  if not sale then
    for i = 1, count do results[result_count + i] = buyers[i] == NOBODY and NO_LOGIN or NOT_LOADED end
  elseif count > 0 then
    local request_keys, units = has_keys and { unpack(ARGV, last_order_id + 1, last_key) }, has_units and {}
    for at = last_key + 1, last_unit do units[at - last_key] = tonumber(ARGV[at]) end
    sell(sale, voucher_id, buyers, last_buyer, request_keys, units)
  end
  result_count = result_count + count + 1
  results[result_count] = public_refusal(sale, known_loading, tonumber(known_length), wants_lease == '1')
  sale_start, before_logins = last_unit + 1, before_logins + count
end

if ledger then
  -- WAIT says something about this moment only if the connection has just written.
  if wait_follows then call('HINCRBY', LEDGER, 'waits', 1) end
  results[1], results[2], results[3] = 1, ledger.added, ledger.stored
end
return results
