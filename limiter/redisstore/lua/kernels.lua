-- The arithmetic of kernel/counter.go, which explains it. A state is the four
-- values expires, stamp, used and extra.

local LOGGED, LEASED, FIXED, SLIDING, TOKEN, LEAKY = 0, 1, 2, 3, 4, 5
local COUNTER, COUNTER_SIZE = '<I4BBBddddddd', 63
local MAX_DRAIN, MAX_USED, MAX_REFUNDED = 100 * 366 * 24 * 3600 * 1000, 4e12, 2 ^ 47

local function decodeCounter(index)
  local id, kind, shadow, free, limit, window, capacity, maxDelay, start, finish, amount =
    unpackFrom(COUNTER, ARGV[2], (index - 1) * COUNTER_SIZE + 1)
  local hasCalendar = start ~= 0
  if finish == 0 then
    start = now - now % window
    finish = start + window
  end
  if free == 1 then
    capacity, maxDelay = math.huge, math.huge
  end
  return {
    id = id, kind = kind, limit = limit, window = window, maxDelay = maxDelay, amount = amount,
    finish = finish, hasCalendar = hasCalendar, coversNow = start <= now and now < finish,
    ceiling = capacity - max(amount, 1), shadow = shadow ~= 0 and shadow,
  }
end

-- Quotient and remainder of a * b / c, for arguments below 2^42. Doubles are
-- exact only to 2^53, so a larger product is divided ten bits of b at a time.
local function mulDiv(a, b, c)
  local product = a * b
  if product < 2 ^ 53 then
    local remainder = product % c
    return (product - remainder) / c, remainder
  end
  local quotient, remainder = 0, 0
  for shift = 40, 0, -10 do
    local part = remainder * 1024 + a * (floor(b / 2 ^ shift) % 1024)
    remainder = part % c
    quotient = quotient * 1024 + (part - remainder) / c
  end
  return quotient, remainder
end

local function refillTime(counter, tokens, progress)
  local limit = max(counter.limit, 1)
  local whole, rest = mulDiv(tokens, counter.window, limit)
  return min(whole + ceil((rest - progress) / limit), MAX_DRAIN)
end

local function refill(counter, expires, stamp, used, progress)
  local window = counter.window
  if expires <= now then
    return 0, now, 0, 0
  elseif stamp > now + window then
    return expires + now - stamp, now, used, progress
  elseif stamp >= now then
    return expires, stamp, used, progress
  end
  local refilled, rest = mulDiv(now - stamp, counter.limit, window)
  progress = progress + rest
  if progress >= window then
    refilled, progress = refilled + 1, progress - window
  end
  if refilled >= used then
    return 0, now, 0, 0
  end
  return expires, now, used - refilled, progress
end

local function advance(counter, expires, stamp, used, extra)
  if counter.kind >= TOKEN then
    return refill(counter, expires, stamp, used, extra)
  end
  local finish = counter.finish
  local furthest = finish + counter.window
  if expires <= now then
    return 0, finish, 0, 0
  elseif used == 0 and counter.hasCalendar then
    return finish, finish, 0, extra
  elseif stamp > furthest then
    return expires + furthest - stamp, furthest, used, extra
  elseif stamp <= now then
    return expires, finish, 0, used
  end
  return expires, stamp, used, extra
end

local function admits(counter, expires, stamp, used, extra)
  local kind = counter.kind
  if kind == SLIDING and extra > 0 then
    used = used + mulDiv(extra, min(stamp - now - 1, counter.window), counter.window)
  elseif kind == LEAKY and min(stamp + refillTime(counter, used, extra), expires) - now > counter.maxDelay then
    return false
  end
  return used <= counter.ceiling
end
