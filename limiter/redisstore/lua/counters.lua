-- This file evaluates and charges the counters of one operation. Their triples of indexes
-- start at ops[first] and end with the triple at ops[last]. The operation's verdict is
-- reply[out], and the counters' states follow it. A function call costs as much as all of
-- a counter's arithmetic, so the commonest cases are written inline.
--
-- Uses:     amounts, ops, reply, empty (header.lua); counters (definitions.lua);
--           advance, allows, refillTime (algorithms.lua);
--           records (records.lua); readLog, appendLog (logs.lua); readBalance, spendBalance (balances.lua)
-- Provides: evaluate, charge, isUncharged, writeEntry

-- For each counter of the current operation, its entry's index in its record, or false.
local entries = { unpack(empty, 1, counterCount) }
-- This is true if a joint shadow counter of the current operation refuses its amount.
local jointShadowRefuses

-- Reports whether a take skips the shadow counter whose state follows reply[out].
local function isUncharged(counter, out)
  return counter[REFUSED_AT] == out or (counter[SHADOW] == SHADOW_JOINT and jointShadowRefuses)
end

-- Puts the counters' states into the reply, and returns the verdict. It charges nothing.
local function evaluate(first, last, out)
  local verdict, ops, reply, amounts, number = VERDICT_ALLOWED, ops, reply, amounts, 1
  jointShadowRefuses = false
  for at = first, last, 3 do
    local counter, key, amount = counters[ops[at]], ops[at + 1], amounts[ops[at + 2]]
    local record, kind = records[key], counter[KIND]
    local expires, timestamp, used, aux, entry = 0, 0, 0, 0, false
    if not record then
      verdict = VERDICT_UNREADABLE
    elseif not counter[COVERS_NOW] then
      verdict = verdict == VERDICT_UNREADABLE and verdict or VERDICT_WRONG_PERIOD
    elseif kind <= LAST_OWN_RECORD_KIND then
      if kind == SLIDING_LOG then
        expires, timestamp, used, aux = readLog(counter, KEYS[key], amount)
      elseif kind == CONCURRENCY then
        timestamp, used = now, call('ZCOUNT', KEYS[key], now + 1, '+inf')
      else
        expires, timestamp, used, aux = readBalance(key)
      end
    else
      local id = counter[ID]
      for index = FIRST_ENTRY, #record, ENTRY_FIELDS do
        if record[index] == id then
          entry, timestamp, used, aux = index, record[index + 2], record[index + 3], record[index + 4]
          expires = timestamp + record[index + 1]
          break
        end
      end
      if timestamp ~= counter[WINDOW_END] or counter[IS_BUCKET] then -- A window that is still current needs no advance.
        expires, timestamp, used, aux = advance(counter, expires, timestamp, used, aux)
        if entry and timestamp < record[entry + 2] then -- The clock stepped back, so the state was moved back.
          record[entry + 1], record[entry + 2], record[entry + 3], record[entry + 4] = expires - timestamp, timestamp, used, aux
          record[IS_CHANGED] = true
        end
      end
    end
    -- Only a leaky bucket can refuse while there is room to spare, so most counters skip the call.
    -- A balance has no capacity of its own, and so never does.
    if verdict == VERDICT_ALLOWED and (used + aux + amount >= counter[CAPACITY] or kind == LEAKY_BUCKET)
      and not allows(counter, amount, expires, timestamp, used, aux) then
      if counter[SHADOW] == SHADOW_INDEPENDENT then
        counter[REFUSED_AT] = out -- Operations share a counter, but not its index in the reply.
      elseif counter[SHADOW] then
        jointShadowRefuses = true
      else
        verdict = VERDICT_REFUSED
      end
    end
    entries[number] = entry
    reply[out + 1] = expires
    reply[out + 2] = timestamp
    reply[out + 3] = used
    reply[out + 4] = aux
    number = number + 1
    out = out + STATE_VALUES
  end
  return verdict
end

-- Charges the evaluated counters. With reset, their earlier usage is cleared first.
local function charge(first, last, out, reset)
  local ops, reply, amounts = ops, reply, amounts
  for at = first, last, 3 do
    local counter, key, amount = counters[ops[at]], ops[at + 1], amounts[ops[at + 2]]
    local kind, timestamp, used, aux = counter[KIND], reply[out + 2], reply[out + 3], reply[out + 4]
    if reset then
      used, aux = 0, kind == FIXED_WINDOW and min(aux + used, MAX_REFUNDED) or 0
    elseif counter[SHADOW] and isUncharged(counter, out) then
      amount = 0
    end
    if kind <= LAST_OWN_RECORD_KIND then
      if reset then
        call('DEL', KEYS[key])
      end
      if kind == SLIDING_LOG and amount > 0 then -- A concurrency slot is taken in metadata.lua.
        appendLog(counter, KEYS[key], timestamp, amount)
      elseif kind == BALANCE and amount > 0 then
        spendBalance(key, amount)
      end
    elseif amount > 0 or reset then
      local record = records[key]
      local entry = entries[(at - first) / 3 + 1]
      if not entry then
        entry = #record + 1
        record[entry] = counter[ID]
      end
      used = used + amount
      if used > MAX_USED then
        used = MAX_USED
      end
      record[entry + 1] = kind == FIXED_WINDOW and 0 or kind == SLIDING_WINDOW and counter[WINDOW] or refillTime(counter, used, aux)
      record[entry + 2] = timestamp
      record[entry + 3] = used
      record[entry + 4] = aux
      record[IS_CHANGED] = true
    end
    out = out + STATE_VALUES
  end
end

-- Writes the entry of the current operation's number-th counter, counting from 1.
local function writeEntry(key, number, ...)
  local record = records[key]
  local entry = entries[number] or #record + 1
  record[entry], record[entry + 1], record[entry + 2], record[entry + 3], record[entry + 4] = ...
  record[IS_CHANGED] = true
end
