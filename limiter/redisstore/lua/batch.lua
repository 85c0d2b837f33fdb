-- Judges each operation in turn, charges it whole or not at all, and writes the
-- changed records last.

local TAKE, SET = 0, 2
local ADMITTED, REFUSED, WRONG_PERIOD, UNREADABLE = 0, 1, 2, 3

local counters = {}
for index = 1, #ARGV[2] / COUNTER_SIZE do
  counters[index] = decodeCounter(index)
end
local ops = { string.byte(ARGV[3], 1, -1) }
local reply = { now }

-- Puts the states of the counters in ops[first..last] after reply[out].
local function judge(first, last, out)
  local verdict = ADMITTED
  for at = first, last, 2 do
    local counter, key = counters[ops[at]], ops[at + 1]
    local record = records[key] or loadRecord(key)
    local expires, stamp, used, extra = 0, 0, 0, 0
    if not record then
      verdict = UNREADABLE
    elseif not counter.coversNow then
      verdict = max(verdict, WRONG_PERIOD)
    else
      if counter.kind == LOGGED then
        expires, stamp, used, extra = readLog(counter, KEYS[key])
      else
        expires, stamp, used, extra = readEntry(counter, record, key)
      end
      if verdict == ADMITTED and not admits(counter, expires, stamp, used, extra) then
        verdict = REFUSED
      end
    end
    reply[out + 1] = expires
    reply[out + 2] = stamp
    reply[out + 3] = used
    reply[out + 4] = extra
    out = out + 4
  end
  return verdict
end

local function charge(first, last, out, afresh)
  for at = first, last, 2 do
    local counter, key = counters[ops[at]], ops[at + 1]
    local amount, stamp, used, extra = counter.amount, reply[out + 2], reply[out + 3], reply[out + 4]
    if afresh then
      used, extra = 0, 0
    end
    if counter.kind == LOGGED then
      if afresh then
        call('DEL', KEYS[key])
      end
      if amount > 0 then
        appendLog(counter, KEYS[key], stamp, amount)
      end
    elseif amount > 0 or afresh then
      used = used + amount
      putEntry(key, counter.id, expiry(counter, stamp, used, extra), stamp, used, extra)
    end
    out = out + 4
  end
end

local at, out = 1, 2
while ops[at] do
  local verb, count = ops[at], ops[at + 1]
  local first, last = at + 2, at + 2 * count
  reply[out] = ADMITTED -- holds the place, so that reply stays an array
  local verdict = judge(first, last, out)
  reply[out] = verdict
  if verb == TAKE and verdict == ADMITTED or verb == SET and verdict <= REFUSED then
    charge(first, last, out, verb == SET)
  end
  at, out = last + 2, out + 1 + 4 * count
end

for key, record in pairs(changed) do
  saveRecord(key, record)
end
return pack('<' .. string.rep('d', #reply), unpack(reply))
