-- Changes the name and picture in a session, without reviving one that has ended.
-- KEYS: session.  ARGV: nickName, icon.  Result: 1.

if redis.call('EXISTS', KEYS[1]) == 1 then
  redis.call('HSET', KEYS[1], 'nickName', ARGV[1], 'icon', ARGV[2])
end
return 1
