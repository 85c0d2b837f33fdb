-- This file decodes the batch's counters, which kernel/counter.go defines. Each is a list with
-- the fields below, because a table with named fields takes four times the memory.
--
-- Uses:     now, counterCount, countersAt, empty (header.lua)
-- Provides: counters, hasLogs, hasBalances, and the constants

local ID = 1
local KIND = 2
local LIMIT = 3
local WINDOW = 4
local CAPACITY = 5
local MAX_DELAY = 6
local WINDOW_END = 7
local HAS_CALENDAR = 8
local COVERS_NOW = 9
local IS_BUCKET = 10
-- This is false unless the counter is a shadow.
local SHADOW = 11
-- This is the index in the reply of the last operation that an independent shadow refused.
local REFUSED_AT = 12

local counters, hasLogs, hasBalances = { unpack(empty, 1, counterCount) }, false, false
for index = 1, counterCount do
  local id, kind, shadow, free, limit, window, capacity, maxDelay, start, windowEnd =
    unpackFrom(COUNTER_FORMAT, ARGV[1], countersAt + (index - 1) * COUNTER_SIZE)
  local hasCalendar = start ~= 0
  if windowEnd == 0 then
    start = now - now % window
    windowEnd = start + window
  end
  if free == 1 then
    capacity, maxDelay = math.huge, math.huge
  end
  local coversNow, isBucket = start <= now and now < windowEnd, kind == TOKEN_BUCKET or kind == LEAKY_BUCKET
  counters[index] = {
    id, kind, limit, window, capacity, maxDelay, windowEnd, hasCalendar, coversNow, isBucket, shadow ~= SHADOW_NONE and shadow, false,
  }
  hasLogs, hasBalances = hasLogs or kind == SLIDING_LOG, hasBalances or kind == BALANCE
end
