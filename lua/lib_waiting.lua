-- Shared by the scripts that tell people where they are on a sale's waiting list.
--include lib_offers

-- Returns what applies to someone who is not on the list: 'ended', 'entrants_first', 'on_sale', 'full' or 'may_join'.
local function state_of_outsiders(sale, now, length, max_waiting)
  if now >= sale.ends then return 'ended' end
  if sale.behind ~= 0 then return 'entrants_first' end
  if sale.stock > 0 then return 'on_sale' end
  return length >= max_waiting and 'full' or 'may_join'
end

-- Returns two lists in the order of user_ids: an order that each person holds, and the deadline of their offer.
-- The list is for those who have nothing, so an order for any unit counts.
local function read_orders_and_offers(sale, user_ids)
  local order_ids = redis.call('HMGET', sale.buyers, unpack(user_ids))
  for unit = 2, sale.limit do
    local holders, suffix = {}, unit_suffix(unit)
    for i, user_id in ipairs(user_ids) do holders[i] = user_id .. suffix end
    for i, order_id in ipairs(redis.call('HMGET', sale.buyers, unpack(holders))) do
      order_ids[i] = order_ids[i] or order_id
    end
  end
  return order_ids, sale.offered > 0 and redis.call('ZMSCORE', sale.offers, unpack(user_ids)) or {}
end

-- Returns a list of the state_of_outsiders, and then for each person one of:
--   their place, from 1
--   0 if they are not on the list
--   'holder', and the id of the order that they hold
--   'offered', and the earliest time at which the offer can lapse, in milliseconds as text
local function describe_places(sale, now, max_waiting, user_ids, order_ids, deadlines)
  local length = redis.call('ZCARD', sale.waiting)
  local result = { state_of_outsiders(sale, now, length, max_waiting) }
  for i, user_id in ipairs(user_ids) do
    if order_ids[i] then
      result[i + 1] = { 'holder', order_ids[i] }
    elseif now >= sale.ends then
      result[i + 1] = 0
    elseif deadlines[i] then
      result[i + 1] = { 'offered', integer(math.max(now, sale.begins) + deadlines[i] - offer_clock(sale, now)) }
    else
      local rank = length > 0 and redis.call('ZRANK', sale.waiting, user_id)
      result[i + 1] = rank and rank + 1 or 0
    end
  end
  return result
end
