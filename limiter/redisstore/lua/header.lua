#!lua
-- The script applies a batch of operations. script.go joins this file and the others,
-- and replaces the constants that it lists, such as VERB_TAKE, with their values in Go.
-- Start reading at main.lua. With the shebang, a Redis that is out of memory rejects the
-- whole script instead of failing halfway through it.
--
-- KEYS     every key of the batch, once: first the counters' keys, and then the other keys
-- ARGV[1]  the time in milliseconds, or 0 for Redis's own
-- ARGV[2]  the distinct counters, each in COUNTER_FORMAT
-- ARGV[3]  the operations, as bytes: a verb, a count, and that many triples of indexes
--          into the counters, KEYS and the amounts; then the meter, as meters.lua says, or 0
-- ARGV[4]  a METADATA_FORMAT for each operation whose verb has METADATA_FLAG added
-- ARGV[5]  a SAVED_FORMAT for each counter of the operations that merge
-- ARGV[6]  the number of the counters' keys
-- ARGV[7]  the distinct amounts, as doubles
-- ARGV[8]  the distinct fields of meters, each in METER_FIELD_FORMAT, if any operation has a meter
-- ARGV[9]  the distinct cells of meters, as meters.lua says, beside ARGV[8]
-- ARGV[10] the source of checkpoints, if any operation has a balance
-- Returns  doubles: the time, then for each operation its verdict, each counter's
--          state before the charge, and its receipt if it has metadata. After them comes
--          the text of each meter that was read, ending in a zero byte.
--
-- Uses:     nothing
-- Provides: now, expiryShift, counterKeyCount, otherKeys, amounts, and short names for
--           library functions, which every file uses

local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max
local pack, unpackFrom, byte, call = struct.pack, struct.unpack, string.byte, redis.call

local KEYS, counterKeyCount = KEYS, tonumber(ARGV[6]) -- A local is faster than a global.
local otherKeys = { unpack(KEYS, counterKeyCount + 1) }
local amounts = { unpackFrom('<' .. string.rep('d', #ARGV[7] / 8), ARGV[7]) }

local clock = call('TIME')
local now = clock[1] * 1000 + floor(clock[2] / 1000)

-- Adding expiryShift to a time converts it to Redis's clock, for a key's expiry. A
-- caller's clock may stand still, so keys then get an extra hour.
local expiryShift = 0
if ARGV[1] ~= '0' then
  local callerNow = tonumber(ARGV[1])
  expiryShift = now - callerNow + 3600000
  now = callerNow
end
