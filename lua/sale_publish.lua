#!lua flags=allow-oom
-- Opens a sale with what was read from MySQL, if nobody has closed it since and the epoch still holds.
-- KEYS: see lib_sale; then the staged buyers and the staged waiting list.
-- ARGV: epoch, the loader's token, stock, count of buyers, count of people waiting; then the six settings.
-- Result: 1 if published, otherwise 0.
--include lib_sale

local ledger, sale, staged_buyers, staged_waiting = open_ledger(), keys_of(1), KEYS[8], KEYS[9]
local buyers, waiting = tonumber(ARGV[4]), tonumber(ARGV[5])
if not ledger or ledger.epoch ~= ARGV[1] or redis.call('HGET', sale.key, 'loader') ~= ARGV[2]
  or redis.call('HLEN', staged_buyers) ~= buyers or redis.call('ZCARD', staged_waiting) ~= waiting then
  redis.call('UNLINK', staged_buyers, staged_waiting)
  return 0
end

local function adopt(staged, key)
  redis.call('RENAME', staged, key)
  redis.call('PERSIST', key)
end

redis.call('UNLINK', sale.key, sale.buyers, sale.offers, sale.waiting)
if buyers > 0 then adopt(staged_buyers, sale.buyers) end
if waiting > 0 then adopt(staged_waiting, sale.waiting) end
store_settings(sale, 6)
sale.stock = tonumber(ARGV[3])
-- Outside the count are, for example, a buyer's second order from before this schema.
redis.call('HSET', sale.key, 'epoch', ARGV[1], 'outside', whole(sale.total - sale.stock - buyers))
restock(sale)
return 1
