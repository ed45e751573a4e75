-- Removes a world from the hash KEYS[1], if this node owns it.
local id, name = ARGV[1], ARGV[2]
if redis.call('HGET', KEYS[1], name) == id then redis.call('HDEL', KEYS[1], name) end
return {}
