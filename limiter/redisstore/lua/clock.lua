#!lua
-- Applies a batch of operations. This file, kernels, records, logs, counters,
-- terms, merge and batch are joined in that order. The shebang makes a Redis that is
-- out of memory refuse the whole script instead of failing halfway.
--
-- KEYS     every record of the batch, once
-- ARGV[1]  the time in milliseconds, or 0 for Redis's own
-- ARGV[2]  the distinct counters, as COUNTER each
-- ARGV[3]  the operations, as bytes: a verb, a count, and that many pairs of
--          indexes into the counters and KEYS
-- ARGV[4]  the TERMS of the operations whose verb has WITH_TERMS added
-- ARGV[5]  a SAVED state for each counter of the operations that merge
-- Returns  doubles: the time, then for each operation its verdict, each
--          counter's state before the charge, and with terms its receipt

local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max
local pack, unpackFrom, byte, call = struct.pack, struct.unpack, string.byte, redis.call

local clock = call('TIME')
local now = clock[1] * 1000 + floor(clock[2] / 1000)

-- Added to a time, gives the moment at which Redis may drop a key. Under an
-- imposed clock, which may stand still, keys get an hour to spare.
local expiryShift = 0
if ARGV[1] ~= '0' then
  local imposed = tonumber(ARGV[1])
  expiryShift, now = now - imposed + 3600000, imposed
end
