-- A sliding log is a list of LOG_ENTRY, oldest first: the time of a charge and
-- the running total before and after it. See kernel/log.go.

local LOG_ENTRY, TIME, AFTER = '<I6dd', 1, 3

local function logEntry(name, index)
  return unpackFrom(LOG_ENTRY, call('LINDEX', name, index))
end

-- The index of the first entry whose field exceeds the threshold. The answer is
-- nearly always close to the head, so the search gallops from there.
local function searchLog(name, length, field, threshold)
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

local function appendLog(counter, name, time, amount)
  local last = call('LINDEX', name, -1)
  local total = last and select(AFTER, unpackFrom(LOG_ENTRY, last)) or 0
  call('RPUSH', name, pack(LOG_ENTRY, time, total, total + amount))
  call('PEXPIREAT', name, time + counter.window + expiryShift)
end

local function readLog(counter, name)
  local length = call('LLEN', name)
  local expired = searchLog(name, length, TIME, now - counter.window)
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
  if newest > now + counter.window then
    call('DEL', name)
    appendLog(counter, name, now, used)
    newest, before, length = now, 0, 1
  end

  local excess, fits = min(used - counter.ceiling, used), 0
  if excess > 0 then
    fits = logEntry(name, searchLog(name, length, AFTER, before + excess - 1)) + counter.window
  end
  return newest + counter.window, max(newest, now), used, fits
end
