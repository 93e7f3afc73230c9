#!lua flags=allow-oom
-- Tells where a person stands with a sale's waiting list, and lets them join if they may.
-- KEYS: see lib_sale.  ARGV: the person; the number that orders their joining, or 0 only to look; the longest list allowed.
-- Result: a word and a string: 'closed'; 'holder' and the order id; 'offered' and the deadline in ms; 'waiting' and
--         the place; or, for someone not on the list, 'ended', 'on_sale', 'full' or 'may_join'.
--include lib_sale

local sale, person = open_sale(open_ledger(), 1), ARGV[1]
if not sale then return { 'closed', '0' } end
local order_id = redis.call('HGET', sale.buyers, person)
if order_id then return { 'holder', order_id } end
if now_ms() >= sale.ends then return { 'ended', '0' } end
local deadline = redis.call('ZSCORE', sale.offers, person)
if deadline then return { 'offered', whole(deadline) } end

if not redis.call('ZSCORE', sale.waiting, person) then
  if sale.stock > 0 then return { 'on_sale', '0' } end
  if redis.call('ZCARD', sale.waiting) >= tonumber(ARGV[3]) then return { 'full', '0' } end
  if ARGV[2] == '0' then return { 'may_join', '0' } end
  redis.call('ZADD', sale.waiting, ARGV[2], person)
end
return { 'waiting', whole(redis.call('ZRANK', sale.waiting, person) + 1) }
