-- This file mirrors the arithmetic of kernel/counter.go, which explains it. A state is the
-- four values expires, timestamp, used and aux: see kernel/state.go for their meanings.
--
-- Uses:     now (header.lua)
-- Provides: mulDiv, refillTime, advance, allows

-- Returns the quotient and remainder of a * b / c, for arguments below 2^42. Doubles are
-- exact only to 2^53, so a larger product is divided ten bits of b at a time.
local function mulDiv(a, b, c)
  local product = a * b
  if product < 2 ^ 53 then
    local remainder = product % c
    return (product - remainder) / c, remainder
  end
  local quotient, remainder = 0, 0
  for shift = 40, 0, -10 do
    local partial = remainder * 1024 + a * (floor(b / 2 ^ shift) % 1024)
    remainder = partial % c
    quotient = quotient * 1024 + (partial - remainder) / c
  end
  return quotient, remainder
end

local function refillTime(counter, tokens, progress)
  local limit = max(counter[LIMIT], 1)
  local quotient, remainder = mulDiv(tokens, counter[WINDOW], limit)
  return min(quotient + ceil((remainder - progress) / limit), MAX_REFILL_TIME)
end

local function refill(counter, expires, timestamp, used, progress)
  local window = counter[WINDOW]
  if expires <= now then
    return 0, now, 0, 0
  elseif timestamp > now + window then
    return expires + now - timestamp, now, used, progress
  elseif timestamp >= now then
    return expires, timestamp, used, progress
  end
  local refilled, remainder = mulDiv(now - timestamp, counter[LIMIT], window)
  progress = progress + remainder
  if progress >= window then
    refilled, progress = refilled + 1, progress - window
  end
  if refilled >= used then
    return 0, now, 0, 0
  end
  return expires, now, used - refilled, progress
end

local function advance(counter, expires, timestamp, used, aux)
  if counter[IS_BUCKET] then
    return refill(counter, expires, timestamp, used, aux)
  end
  local windowEnd = counter[WINDOW_END]
  local furthest = windowEnd + counter[WINDOW]
  if expires <= now then
    return 0, windowEnd, 0, 0
  elseif used == 0 and counter[HAS_CALENDAR] then
    return windowEnd, windowEnd, 0, aux
  elseif timestamp > furthest then
    return expires + furthest - timestamp, furthest, used, aux
  elseif timestamp <= now then
    return expires, windowEnd, 0, used
  end
  return expires, timestamp, used, aux
end

local function allows(counter, amount, expires, timestamp, used, aux)
  local kind, needed = counter[KIND], max(amount, 1)
  if kind == SLIDING_WINDOW and aux > 0 then
    used = used + mulDiv(aux, min(timestamp - now - 1, counter[WINDOW]), counter[WINDOW])
  elseif kind == LEAKY_BUCKET and min(timestamp + refillTime(counter, used, aux), expires) - now > counter[MAX_DELAY] then
    return false
  elseif kind == BALANCE then -- Its timestamp is what has been granted.
    return used + needed <= timestamp
  end
  return used + needed <= counter[CAPACITY]
end
