-- Renews the lease KEYS[1] of a node in the set KEYS[2]. If Redis no longer has
-- the node's token, or has forgotten some of its claims, a new term begins with
-- the next token. Returns the token, then the record of each live node.
local prefix, id, token, next, claims, record, ttl = unpack(ARGV)
redis.call('SREM', KEYS[2], '') -- A full Redis takes a script whose first write deletes.
local now = redis.call('HMGET', KEYS[1], 'token', 'claims')
if now[1] ~= token or tonumber(now[2]) < tonumber(claims) then
  if now[1] ~= next then redis.call('HSET', KEYS[1], 'token', next, 'claims', claims) end
  token = next
end
redis.call('HSET', KEYS[1], 'record', record)
redis.call('PEXPIRE', KEYS[1], ttl)
redis.call('SADD', KEYS[2], id)

local reply = {token}
for _, node in ipairs(redis.call('SMEMBERS', KEYS[2])) do
  local found = redis.call('HGET', prefix .. node, 'record')
  if found then reply[#reply + 1] = found else redis.call('SREM', KEYS[2], node) end
end
return reply
