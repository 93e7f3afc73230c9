#!lua
-- Decides a batch of purchases, for any number of sales on one stream.
-- KEYS: see lib_sale.
-- ARGV: the caller's epoch, the highest position it has seen, the backlog limit, replicas required;
--       then for each sale: its voucher id, a count, that many buyers, and an order id for each of them.
-- Result: the positions up to which entries were added and removed; then for each purchase an outcome below,
--         or the id of the order that the buyer already holds. A batch sent twice therefore finds its own ids.
--include lib_sale

local WON, SOLD_OUT, NOT_STARTED, ENDED, PAUSED, CLOSED, BUSY = 0, 1, 2, 3, 4, 5, 6

local ledger = open_ledger()
if ledger and (ledger.epoch ~= ARGV[1] or ledger.added < tonumber(ARGV[2])) then ledger = nil end
local room = ledger and ARGV[3] - (ledger.added - ledger.removed) or 0
if ARGV[4] ~= '0' then
  local _, online = redis.call('INFO', 'replication'):gsub('state=online', '')
  if online < tonumber(ARGV[4]) then room = 0 end
end

-- A script cannot roll back, so every key is read, and so has its type checked, before the first write.
local sales = {}
for n = 1, (#KEYS - 3) / 4 do sales[n] = open_sale(ledger, n) or false end
redis.call('ZCARD', SALES)

local now, call = now_ms(), redis.call
local results, last = { 0, 0 }, 2

local function sell(sale, voucher_id, first, count)
  local refusal = (now >= sale.ends and ENDED) or (now < sale.begins and NOT_STARTED) or (sale.paused and PAUSED)
  local held = call('HMGET', sale.buyers, unpack(ARGV, first, first + count - 1))
  local stock, epoch, won, pairs_won, size = sale.stock, ledger.epoch, {}, {}, 0
  for i = 1, count do
    local buyer = ARGV[first + i - 1]
    local result = held[i] or won[buyer] or refusal
    if not result then
      local has_offer = sale.offered > 0 and call('ZSCORE', sale.offers, buyer)
      if stock <= 0 and not has_offer then
        result = SOLD_OUT
      elseif room <= 0 then
        result = BUSY
      else
        local id = ARGV[first + count + i - 1]
        call('XADD', STREAM, '*', 'id', id, 'userId', buyer, 'voucherId', voucher_id, 'epoch', epoch)
        if has_offer then call('ZREM', sale.offers, buyer) else stock = stock - 1 end
        won[buyer], pairs_won[size + 1], pairs_won[size + 2] = id, buyer, id
        result, room, size = WON, room - 1, size + 2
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

local at = 5
for _, sale in ipairs(sales) do
  local count = tonumber(ARGV[at + 1])
  if sale then
    sell(sale, ARGV[at], at + 2, count)
  else
    for i = 1, count do results[last + i] = CLOSED end
  end
  at, last = at + 2 + 2 * count, last + count
end

if ledger then
  -- Since Redis 7.2, WAIT covers earlier writes only on a connection that has just written.
  if ARGV[4] ~= '0' then call('HINCRBY', LEDGER, 'waits', 1) end
  results[1], results[2] = ledger.added, ledger.removed
end
return results
