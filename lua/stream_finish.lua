#!lua flags=allow-oom
-- Trims a stream after an acknowledgement. It must run on a full server, which it relieves.
-- KEYS: stream, ledger.  Result: 1.
--include lib_stream

if redis.call('EXISTS', KEYS[1]) == 1 then trim(KEYS[1], KEYS[2]) end
return 1
