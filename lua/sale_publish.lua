#!lua flags=allow-oom
-- Opens a sale whose lists a loader has made equal to MySQL's, unless another loader or epoch has come in between.
--
-- KEYS      as in lib_sale.lua, with one sale
-- ARGV[1]   the epoch in which MySQL was read
-- ARGV[2]   the loader's token, as given to sale_close.lua
-- ARGV[3]   the stock
-- ARGV[4]   the size that the hash of buyers must have
-- ARGV[5]   the size that the waiting list must have
-- ARGV[6]   the length that the text of recipients must have
-- ARGV[7]   how many entrants of a draw are behind that list, or UNDRAWN
-- ARGV[8]   how many units one buyer may hold
-- ARGV[9..] the settings: version, total, begins_ms, ends_ms, paused (0 or 1), offer_ms, plain (0 or 1)
--
-- Result: 1 if the sale was published, otherwise 0.
--include lib_offers

local epoch, loader_token, stock = ARGV[1], ARGV[2], tonumber(ARGV[3])
local buyer_count, waiting_count, recipients_length = tonumber(ARGV[4]), tonumber(ARGV[5]), ARGV[6]
local behind, limit, settings = ARGV[7], ARGV[8], name_settings(unpack(ARGV, 9))

local ledger, sale = read_ledger(epoch), sale_keys(1)
local is_current = ledger and ledger.epoch == epoch and redis.call('HGET', sale.hash, 'loader') == loader_token
if not is_current
  or redis.call('HLEN', sale.buyers) ~= buyer_count
  or redis.call('ZCARD', sale.waiting) ~= waiting_count
  or redis.call('STRLEN', sale.recipients) ~= tonumber(recipients_length)
then
  return 0
end

redis.call('DEL', sale.hash)
store_settings(sale, settings)
sale.stock, sale.offer_clock, sale.offer_clock_at = stock, now_ms(), 0
-- 'outside' counts the sold units that the hash of buyers cannot hold, such as a buyer's second order in a database
-- that came from the course.
redis.call('HSET', sale.hash, 'epoch', epoch, 'limit', limit, 'outside', integer(sale.total - stock - buyer_count))
redis.call('HSET', sale.hash, 'loadedBy', loader_token, 'recipientsLength', recipients_length, 'behind', behind)
offer_and_store_stock(sale)
return 1
