-- Changes the nickname and picture in a login session. A plain HSET would recreate the key of one that has ended.
--
-- KEYS[1]   the session, a hash
-- ARGV[1]   the new nickname
-- ARGV[2]   the new picture
--
-- Result: 1, whether or not the session exists.

local session = KEYS[1]
local nick_name, icon = ARGV[1], ARGV[2]

if redis.call('EXISTS', session) == 1 then
  redis.call('HSET', session, 'nickName', nick_name, 'icon', icon)
end
return 1
