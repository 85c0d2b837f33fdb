-- A sliding log is a Redis list of LOG_ENTRY, oldest first: the time of a charge and
-- the running total before and after it. See kernel/log.go.
--
-- Uses:     now, expiryShift (header.lua); hasLogs (definitions.lua)
-- Provides: the constants; and readLog, appendLog and searchLog, if the batch needs them

local LOG_ENTRY = '<I6dd'
local TIME_FIELD = 1
local AFTER_FIELD = 3

local readLog, appendLog, searchLog
if hasLogs then
  local function logEntry(name, index)
    return unpackFrom(LOG_ENTRY, call('LINDEX', name, index))
  end

  -- Returns the index of the first entry whose field exceeds the threshold. That is nearly
  -- always close to the head, so this is an exponential search from there.
  function searchLog(name, length, field, threshold)
    local low, high, stride = 0, length, 0
    while low < high do
      local probe = min(low + stride, floor((low + high) / 2))
      if select(field, logEntry(name, probe)) > threshold then
        high = probe
      else
        low, stride = probe + 1, stride * 2 + 1
      end
    end
    return low
  end

  function appendLog(counter, name, time, amount)
    local last = call('LINDEX', name, -1)
    local total = last and select(AFTER_FIELD, unpackFrom(LOG_ENTRY, last)) or 0
    call('RPUSH', name, pack(LOG_ENTRY, time, total, total + amount))
    call('PEXPIREAT', name, time + counter[WINDOW] + expiryShift)
  end

  function readLog(counter, name, amount)
    local length = call('LLEN', name)
    local expired = searchLog(name, length, TIME_FIELD, now - counter[WINDOW])
    if expired > 0 then
      call('LTRIM', name, expired, -1)
    end
    length = length - expired
    if length == 0 then
      return 0, now, 0, 0
    end

    local _, before = logEntry(name, 0)
    local newest, _, after = logEntry(name, -1)
    local used = after - before
    if newest > now + counter[WINDOW] then
      call('DEL', name)
      appendLog(counter, name, now, used)
      newest, before, length = now, 0, 1
    end

    local excess, fitsAt = min(used + max(amount, 1) - counter[CAPACITY], used), 0
    if excess > 0 then
      fitsAt = logEntry(name, searchLog(name, length, AFTER_FIELD, before + excess - 1)) + counter[WINDOW]
    end
    return newest + counter[WINDOW], max(newest, now), used, fitsAt
  end
end
