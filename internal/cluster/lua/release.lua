-- Removes a world from the hash KEYS[1], if this node claimed it before the
-- given turn. So a release that comes late cannot undo a newer claim.
local id, name, turn = unpack(ARGV)
local owner, ownersTurn = string.match(redis.call('HGET', KEYS[1], name) or '', '^(.+):(%d+)$')
if owner == id and tonumber(ownersTurn) < tonumber(turn) then redis.call('HDEL', KEYS[1], name) end
return {}
