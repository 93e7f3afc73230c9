#!lua flags=allow-oom
-- Tells where a person is on a sale's waiting list. Given a join number, it first adds them if they may join.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   the person's user id
-- ARGV[2]   their join number, which ranks them in the order of joining, or 0 only to look
-- ARGV[3]   the longest that the list may grow
--
-- Result: a state, and a number as text which is '0' unless it is named here:
--   'not_loaded'
--   'holder'   the id of the order that the person holds
--   'offered'  the offer's deadline in milliseconds
--   'waiting'  the person's place, from 1
--   'ended', 'on_sale', 'full' or 'may_join' for someone who is not on the list
--include lib_sale

local user_id, join_number, max_waiting = ARGV[1], ARGV[2], tonumber(ARGV[3])

local sale = read_loaded_sale(read_ledger(), 1)
if not sale then return { 'not_loaded', '0' } end
local order_id = redis.call('HGET', sale.buyers, user_id)
if order_id then return { 'holder', order_id } end
if now_ms() >= sale.ends then return { 'ended', '0' } end
local deadline = redis.call('ZSCORE', sale.offers, user_id)
if deadline then return { 'offered', integer(deadline) } end

if not redis.call('ZSCORE', sale.waiting, user_id) then
  if sale.stock > 0 then return { 'on_sale', '0' } end
  if redis.call('ZCARD', sale.waiting) >= max_waiting then return { 'full', '0' } end
  if join_number == '0' then return { 'may_join', '0' } end
  redis.call('ZADD', sale.waiting, join_number, user_id)
end
return { 'waiting', integer(redis.call('ZRANK', sale.waiting, user_id) + 1) }
