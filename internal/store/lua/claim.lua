-- Gives the fence KEYS[1] a token. Returns {} or a refusal: {reason, guard, holder}.
local token, holder, steal = ARGV[1], ARGV[2], ARGV[3] == '1'
local now = redis.call('HMGET', KEYS[1], 'token', 'holder')
if now[1] == token then return {} end
if now[1] and now[2] ~= holder and not steal then return {'held', '0', now[2] or ''} end
redis.call('HSET', KEYS[1], 'token', token, 'holder', holder, 'seq', 0)
return {}
