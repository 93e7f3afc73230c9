#!lua flags=allow-oom
-- Appends one sale's acknowledged orders to the stream again. It takes no stock: they have had theirs.
-- KEYS: see lib_sale.
-- ARGV: the stream's epoch, the epoch to put on the entries, the voucher id; then order id, buyer and time in ms for each.
-- Result: the stream's position after them, or 0 if the epoch has passed.
--include lib_sale

local ledger = open_ledger()
if not ledger or ledger.epoch ~= ARGV[1] then return 0 end
local closed, buyers = not open_sale(ledger, 1), keys_of(1).buyers
for i = 4, #ARGV, 3 do
  redis.call('XADD', STREAM, '*', 'id', ARGV[i], 'userId', ARGV[i + 1], 'voucherId', ARGV[3], 'epoch', ARGV[2], 'at', ARGV[i + 2])
  -- So that the buyer sees the order as queued while the sale waits for its rebuild.
  if closed then redis.call('HSET', buyers, ARGV[i + 1], ARGV[i]) end
end
return note_appended(ledger, (#ARGV - 3) / 3, ARGV[3])
