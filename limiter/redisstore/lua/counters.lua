-- Judges and charges the counters of one operation. A function call costs as much
-- here as a counter's whole arithmetic, so the commonest cases go without one.

local TAKE, SET, ADD, MERGE = 0, 2, 5, 6
local ADMITTED, REFUSED, WRONG_PERIOD, UNREADABLE = 0, 1, 2, 3
local JOINT, INDEPENDENT = 1, 2 -- a shadow counter's mode

local counters = {}
for index = 1, #ARGV[2] / COUNTER_SIZE do
  counters[index] = decodeCounter(index)
end
local ops = { byte(ARGV[3], 1, -1) }
local reply = { now }
-- Where judge found each counter of an operation in its record, if it did.
local entries = {}
-- Whether a joint shadow counter of that operation does not admit its amount.
local shadowRefuses

-- Whether a take leaves the shadow counter at reply[out] as it is.
local function isUncharged(counter, out)
  return counter.refusedAt == out or (counter.shadow == JOINT and shadowRefuses)
end

-- Puts the states of the counters in ops[first..last] after reply[out].
local function judge(first, last, out)
  local verdict, ops, reply = ADMITTED, ops, reply
  shadowRefuses = false
  for at = first, last, 2 do
    local counter, key = counters[ops[at]], ops[at + 1]
    local record, kind = records[key] or loadRecord(key), counter.kind
    local expires, stamp, used, extra, entry = 0, 0, 0, 0, false
    if not record then
      verdict = UNREADABLE
    elseif not counter.coversNow then
      verdict = max(verdict, WRONG_PERIOD)
    elseif kind <= LEASED then
      if kind == LOGGED then
        expires, stamp, used, extra = readLog(counter, KEYS[key])
      else
        stamp, used = now, call('ZCOUNT', KEYS[key], now + 1, '+inf')
      end
    else
      local id = counter.id
      for place = FIRST, #record, FIELDS do
        if record[place] == id then
          entry, stamp, used, extra = place, record[place + 2], record[place + 3], record[place + 4]
          expires = stamp + record[place + 1]
          break
        end
      end
      if kind >= TOKEN or stamp ~= counter.finish then -- a running window needs no advance
        expires, stamp, used, extra = advance(counter, expires, stamp, used, extra)
        if entry and stamp < record[entry + 2] then -- pulled back after the clock stepped back
          record[entry + 1], record[entry + 2], record[entry + 3], record[entry + 4] = expires - stamp, stamp, used, extra
          changed[key] = record
        end
      end
    end
    -- No counter but a leaky bucket refuses while both of its amounts fit.
    if verdict == ADMITTED and (used + extra > counter.ceiling or kind == LEAKY) and not admits(counter, expires, stamp, used, extra) then
      if counter.shadow == INDEPENDENT then
        counter.refusedAt = out -- operations share a counter, but not its place in the reply
      elseif counter.shadow then
        shadowRefuses = true
      else
        verdict = REFUSED
      end
    end
    entries[(at - first) / 2 + 1] = entry
    reply[out + 1] = expires
    reply[out + 2] = stamp
    reply[out + 3] = used
    reply[out + 4] = extra
    out = out + 4
  end
  return verdict
end

local function charge(first, last, out, afresh)
  local ops, reply = ops, reply
  for at = first, last, 2 do
    local counter, key = counters[ops[at]], ops[at + 1]
    local kind, amount, stamp, used, extra = counter.kind, counter.amount, reply[out + 2], reply[out + 3], reply[out + 4]
    if afresh then
      used, extra = 0, kind == FIXED and min(extra + used, MAX_REFUNDED) or 0
    elseif counter.shadow and isUncharged(counter, out) then
      amount = 0
    end
    if kind <= LEASED then
      if afresh then
        call('DEL', KEYS[key])
      end
      if kind == LOGGED and amount > 0 then -- a lease is taken by its reservation
        appendLog(counter, KEYS[key], stamp, amount)
      end
    elseif amount > 0 or afresh then
      local record = records[key]
      local entry = entries[(at - first) / 2 + 1] or #record + 1
      used = used + amount
      if used > MAX_USED then
        used = MAX_USED
      end
      record[entry] = counter.id
      record[entry + 1] = kind == FIXED and 0 or kind == SLIDING and counter.window or refillTime(counter, used, extra)
      record[entry + 2] = stamp
      record[entry + 3] = used
      record[entry + 4] = extra
      changed[key] = record
    end
    out = out + 4
  end
end

-- Writes the entry of the counter that judge saw as the operation's number-th.
local function put(key, number, ...)
  local record = records[key]
  local entry = entries[number] or #record + 1
  record[entry], record[entry + 1], record[entry + 2], record[entry + 3], record[entry + 4] = ...
  changed[key] = record
end
