-- Checks a guess at a login code. A right guess, or the last wrong one allowed, uses the code up.
-- KEYS: code, count of guesses.  ARGV: guess, guesses allowed, seconds a code lives.
-- Result: 1 right, 0 wrong or no code.

local code = redis.call('GET', KEYS[1])
if not code then return 0 end

-- Counted before the comparison: a full server refuses this write, and so answers no guess for free.
local guesses = redis.call('INCR', KEYS[2])
local right = code == ARGV[1]
if right or guesses >= tonumber(ARGV[2]) then
  redis.call('DEL', KEYS[1], KEYS[2])
else
  redis.call('EXPIRE', KEYS[2], ARGV[3])
end
return right and 1 or 0
