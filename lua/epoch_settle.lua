#!lua flags=allow-oom
-- Records that every instance has handed back its orders, and where in the stream they end.
-- KEYS: see lib_sale.  ARGV: the epoch.  Result: 1, or 0 if the epoch has passed.
--include lib_sale

local ledger = open_ledger()
if not ledger or ledger.epoch ~= ARGV[1] then return 0 end
redis.call('HSETNX', LEDGER, 'settled', whole(ledger.added))
return 1
