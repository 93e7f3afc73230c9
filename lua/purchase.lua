#!lua
-- Decides a batch of purchases, for any number of sales on one stream.
--
-- KEYS      as in lib_sale.lua, and then a login hash for each buyer who is given as 0
-- ARGV[1]   the epoch that the calling API has joined
-- ARGV[2]   the highest position of the stream that it has seen
-- ARGV[3]   the most entries that the stream may hold
-- ARGV[4]   how many replicas must be online
-- ARGV[5]   the lifetime to which each login is renewed, in seconds
-- ARGV[6]   how many sales the batch has
-- ARGV[7..] for each sale: its voucher id, a count, that many buyers, and a new order id for each of them
--
-- Result: a list of
--   1. the position up to which entries were appended, or 0 if the ledger is not intact
--   2. likewise the position up to which they were trimmed
--   and then, for each purchase, one of
--      a number             one of the refusals named below
--      user_id              the buyer has won, with the order id that was given for them
--      {user_id, order_id}  the buyer holds this order already
--
-- A batch that is sent twice finds its own order ids in the last kind of result, so it sells nothing twice.
--include lib_sale

local SOLD_OUT, NOT_STARTED, ENDED, PAUSED, NOT_LOADED, BUSY, NO_LOGIN = 1, 2, 3, 4, 5, 6, 7

-- Lua reads locals faster than globals, and these are used for every purchase.
local ARGV, KEYS, call, pcall, type, find = ARGV, KEYS, redis.call, redis.pcall, type, string.find

local caller_epoch, seen_position, backlog_limit = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local min_replicas, login_seconds, sale_count = tonumber(ARGV[4]), ARGV[5], tonumber(ARGV[6])
local FIRST_SALE = 7
local LOOK_UP_LOGIN, NOBODY = '0', ''

local ledger = read_ledger()
if ledger and (ledger.epoch ~= caller_epoch or ledger.added < seen_position) then ledger = nil end

local backlog_room = ledger and backlog_limit - (ledger.added - ledger.removed) or 0
if min_replicas > 0 then
  local _, online = call('INFO', 'replication'):gsub('state=online', '')
  if online < min_replicas then backlog_room = 0 end
end

-- A script cannot roll back. Reading each key that will be written makes a key of the wrong type fail the script now,
-- before anything has changed.
local sales = {}
for n = 1, sale_count do sales[n] = read_loaded_sale(ledger, n) or false end
call('ZCARD', SALES)

local now = now_ms()
local last_login_key = STREAM_KEY_COUNT + SALE_KEY_COUNT * sale_count
local results, result_count = { 0, 0 }, 2

-- Renews the next login in KEYS and returns its user id, or NOBODY unless that is a positive 64-bit integer.
local function next_login()
  last_login_key = last_login_key + 1
  local login = KEYS[last_login_key]
  local id = pcall('HGET', login, 'id')
  if type(id) ~= 'string' or not find(id, '^[1-9]%d*$') or #id > 19 or (#id == 19 and id > '9223372036854775807') then
    return NOBODY
  end
  call('EXPIRE', login, login_seconds)
  return id
end

-- Decides the purchases of one loaded sale. The new order id of buyers[i] is ARGV[before_order_ids + i].
local function sell(sale, voucher_id, buyers, before_order_ids)
  local refusal = (now >= sale.ends and ENDED) or (now < sale.begins and NOT_STARTED) or (sale.paused and PAUSED)
  local earlier_orders = call('HMGET', sale.buyers, unpack(buyers))
  local stock, epoch = sale.stock, ledger.epoch
  local order_of_winner, winners_and_orders, winner_count = {}, {}, 0
  for i = 1, #buyers do
    local buyer = buyers[i]
    local order_id = earlier_orders[i] or order_of_winner[buyer]
    local result = (buyer == NOBODY and NO_LOGIN) or (order_id and { buyer, order_id }) or refusal
    if not result then
      local has_offer = sale.offered > 0 and call('ZSCORE', sale.offers, buyer)
      if stock <= 0 and not has_offer then
        result = SOLD_OUT
      elseif backlog_room <= 0 then
        result = BUSY
      else
        order_id = ARGV[before_order_ids + i]
        call('XADD', STREAM, '*', 'id', order_id, 'userId', buyer, 'voucherId', voucher_id, 'epoch', epoch)
        if has_offer then call('ZREM', sale.offers, buyer) else stock = stock - 1 end
        backlog_room = backlog_room - 1
        winner_count = winner_count + 1
        order_of_winner[buyer] = order_id
        winners_and_orders[2 * winner_count - 1] = buyer
        winners_and_orders[2 * winner_count] = order_id
        result = buyer
      end
    end
    results[result_count + i] = result
  end
  if winner_count > 0 then
    call('HSET', sale.buyers, unpack(winners_and_orders))
    call('HSET', sale.hash, 'stock', integer(stock))
    record_appended(ledger, winner_count, voucher_id)
  end
end

local sale_start = FIRST_SALE
for _, sale in ipairs(sales) do
  local voucher_id, count = ARGV[sale_start], tonumber(ARGV[sale_start + 1])
  local first_buyer = sale_start + 2
  local last_buyer = first_buyer + count - 1

  local buyers = { unpack(ARGV, first_buyer, last_buyer) }
  for i = 1, count do
    if buyers[i] == LOOK_UP_LOGIN then buyers[i] = next_login() end
  end
  if sale then
    sell(sale, voucher_id, buyers, last_buyer)
  else
    for i = 1, count do results[result_count + i] = buyers[i] == NOBODY and NO_LOGIN or NOT_LOADED end
  end
  result_count = result_count + count
  sale_start = last_buyer + count + 1
end

if ledger then
  -- The caller sends WAIT next. Since Redis 7.2 that waits only if the connection has just written something.
  if min_replicas > 0 then call('HINCRBY', LEDGER, 'waits', 1) end
  results[1], results[2] = ledger.added, ledger.removed
end
return results
