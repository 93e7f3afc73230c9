#!lua flags=allow-oom
-- Publishes invalidated keys under the next number of a sequence, so that a listener can tell what it missed.
-- KEYS: sequence.  ARGV: first number of a new sequence, its lifetime in ms, channel, keys as JSON or '' to publish nothing.
-- Result: the last number given out.
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2])
if ARGV[4] ~= '' then
  redis.call('INCR', KEYS[1])
  redis.call('PUBLISH', ARGV[3], redis.call('GET', KEYS[1]) .. ' ' .. ARGV[4])
end
return redis.call('GET', KEYS[1])
