-- Applies a batch, taking KEYS and ARGV in the order that commitArgs lays them
-- out. Returns {} or a refusal: {reason, guard, holder}. Redis cannot undo half
-- a script, so every check comes before the first write.
local CHUNK = 2000 -- arguments to one call; unpack fails near 8000
local k, a = 0, 0
local function key() k = k + 1; return KEYS[k] end
local function arg() a = a + 1; return ARGV[a] end
local function number() return tonumber(arg()) end

local function chunks(size, use)
  local stop = a + size
  for first = a + 1, stop, CHUNK do use(first, math.min(first + CHUNK - 1, stop)) end
  a = stop
end

local directory, seq, makesRoom, owner = key(), number(), arg() == '1', KEYS[2]
for guard = 0, number() - 1 do
  local now = redis.call('HMGET', key(), 'token', 'holder', 'seq')
  local function refusal(reason) return {reason, tostring(guard), now[2] or ''} end
  if (now[1] or '') ~= arg() then return refusal(now[1] and 'held' or 'free') end
  if guard == 0 and seq > 0 then
    if seq <= tonumber(now[3]) then return {} end
    if seq > tonumber(now[3]) + 1 then return refusal('behind') end
  end
end

-- A full Redis judges a script by its first write. Neither of these changes
-- anything, but it takes only the first.
if makesRoom then redis.call('ZREM', directory, '') else redis.call('ZADD', directory, 'XX', 0, '') end

for _ = 1, number() do
  local values, order, name = key(), key(), arg()
  if arg() == '1' then redis.call('UNLINK', values, order) end
  chunks(2 * number(), function(first, last)
    if redis.call('HSET', values, unpack(ARGV, first, last)) > 0 then
      local members = {}
      for i = first, last, 2 do
        members[i - first + 1], members[i - first + 2] = '0', ARGV[i]
      end
      redis.call('ZADD', order, unpack(members))
    end
  end)
  chunks(number(), function(first, last)
    redis.call('HDEL', values, unpack(ARGV, first, last))
    redis.call('ZREM', order, unpack(ARGV, first, last))
  end)
  if redis.call('EXISTS', values) == 1 then
    redis.call('ZADD', directory, 0, name)
  else
    redis.call('ZREM', directory, name)
  end
end

if seq > 0 then redis.call('HSET', owner, 'seq', ARGV[1]) end
while k < #KEYS do redis.call('DEL', key()) end
return {}
