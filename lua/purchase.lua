#!lua
-- Decides a batch of purchases, for any number of sales on one stream.
-- KEYS: see lib_sale; then a login hash for each buyer given as 0.
-- ARGV: the caller's epoch, the highest position it has seen, the backlog limit, replicas required, the life of
--       a login in seconds, the number of sales; then for each sale: its voucher id, a count, that many buyers,
--       and an order id for each of them.
-- Result: the positions up to which entries were added and removed; then for each purchase a refusal below,
--         the buyer's id if they won, or {buyer, order id} if they hold an order already.
--         A batch that is sent twice therefore finds its own order ids.
--include lib_sale

local SOLD_OUT, NOT_STARTED, ENDED, PAUSED, CLOSED, BUSY, NO_LOGIN = 1, 2, 3, 4, 5, 6, 7
local ARGV, KEYS, call, pcall, type, find = ARGV, KEYS, redis.call, redis.pcall, type, string.find

local ledger = open_ledger()
if ledger and (ledger.epoch ~= ARGV[1] or ledger.added < tonumber(ARGV[2])) then ledger = nil end
local room = ledger and ARGV[3] - (ledger.added - ledger.removed) or 0
if ARGV[4] ~= '0' then
  local _, online = call('INFO', 'replication'):gsub('state=online', '')
  if online < tonumber(ARGV[4]) then room = 0 end
end

-- A script cannot roll back, so every key of a sale is read, and so has its type checked, before the first write.
local sales = {}
for n = 1, tonumber(ARGV[6]) do sales[n] = open_sale(ledger, n) or false end
call('ZCARD', SALES)

local now, login_life, last_login = now_ms(), ARGV[5], 3 + 4 * #sales
local results, last = { 0, 0 }, 2

-- Returns the user whom the next login hash names, and renews it; or '' unless that is a positive 64-bit integer.
local function next_login()
  last_login = last_login + 1
  local id = pcall('HGET', KEYS[last_login], 'id')
  if type(id) ~= 'string' or not find(id, '^[1-9]%d*$') or #id > 19 or (#id == 19 and id > '9223372036854775807') then
    return ''
  end
  call('EXPIRE', KEYS[last_login], login_life)
  return id
end

local function sell(sale, voucher_id, buyers, first_order)
  local refusal = (now >= sale.ends and ENDED) or (now < sale.begins and NOT_STARTED) or (sale.paused and PAUSED)
  local held = call('HMGET', sale.buyers, unpack(buyers))
  local stock, epoch, won, pairs_won, size = sale.stock, ledger.epoch, {}, {}, 0
  for i = 1, #buyers do
    local buyer = buyers[i]
    local order_id = held[i] or won[buyer]
    local result = (buyer == '' and NO_LOGIN) or (order_id and { buyer, order_id }) or refusal
    if not result then
      local has_offer = sale.offered > 0 and call('ZSCORE', sale.offers, buyer)
      if stock <= 0 and not has_offer then
        result = SOLD_OUT
      elseif room <= 0 then
        result = BUSY
      else
        order_id = ARGV[first_order + i - 1]
        call('XADD', STREAM, '*', 'id', order_id, 'userId', buyer, 'voucherId', voucher_id, 'epoch', epoch)
        if has_offer then call('ZREM', sale.offers, buyer) else stock = stock - 1 end
        won[buyer], pairs_won[size + 1], pairs_won[size + 2] = order_id, buyer, order_id
        result, room, size = buyer, room - 1, size + 2
      end
    end
    results[last + i] = result
  end
  if size > 0 then
    call('HSET', sale.buyers, unpack(pairs_won))
    call('HSET', sale.key, 'stock', whole(stock))
    note_appended(ledger, size / 2, voucher_id)
  end
end

local at = 7
for _, sale in ipairs(sales) do
  local count = tonumber(ARGV[at + 1])
  local buyers = { unpack(ARGV, at + 2, at + 1 + count) }
  for i = 1, count do
    if buyers[i] == '0' then buyers[i] = next_login() end
  end
  if sale then
    sell(sale, ARGV[at], buyers, at + 2 + count)
  else
    for i = 1, count do results[last + i] = buyers[i] == '' and NO_LOGIN or CLOSED end
  end
  at, last = at + 2 + 2 * count, last + count
end

if ledger then
  -- Since Redis 7.2, WAIT covers earlier writes only on a connection that has just written.
  if ARGV[4] ~= '0' then call('HINCRBY', LEDGER, 'waits', 1) end
  results[1], results[2] = ledger.added, ledger.removed
end
return results
