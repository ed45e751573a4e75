-- Finds the owner of a world in the hash KEYS[1], and if there is none and take
-- is set, makes it the node whose lease is KEYS[2]. An entry counts only while
-- its node's lease lasts. Returns {'lapsed'}, {'elsewhere', record}, {'free'},
-- {'full'} or {'mine', claims}.
local prefix, id, token, name, take, limit = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1', tonumber(ARGV[6])
if redis.call('HGET', KEYS[2], 'token') ~= token then return {'lapsed'} end

local owner = redis.call('HGET', KEYS[1], name)
if owner == id then return {'mine', redis.call('HGET', KEYS[2], 'claims')} end
local record = owner and redis.call('HGET', prefix .. owner, 'record')
if record then return {'elsewhere', record} end
if not take then return {'free'} end

if not owner and limit > 0 and redis.call('HLEN', KEYS[1]) >= limit then
  local entries, alive = redis.call('HGETALL', KEYS[1]), {}
  for i = 1, #entries, 2 do
    local node = entries[i + 1]
    alive[node] = alive[node] or redis.call('EXISTS', prefix .. node)
    if alive[node] == 0 then redis.call('HDEL', KEYS[1], entries[i]) end
  end
  if redis.call('HLEN', KEYS[1]) >= limit then return {'full'} end
end
redis.call('HSET', KEYS[1], name, id)
return {'mine', tostring(redis.call('HINCRBY', KEYS[2], 'claims', 1))}
