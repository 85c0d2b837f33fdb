#!lua
-- The script applies a batch of operations. script.go joins this file and the others,
-- and replaces each constant, such as VERB_TAKE, with its value.
-- Start reading at main.lua. With the shebang, a Redis that is out of memory rejects the
-- whole script instead of failing halfway through it.
--
-- On a cluster most calls carry one operation, and then allocating takes most of the time. So
-- a batch creates only the functions that it needs, and a list has its final size from the start.
--
-- KEYS     every key of the batch, once: first the counters' keys, and then the other keys
-- ARGV[1]  four parts, one after another:
--          - a BATCH_FORMAT, whose fields are named below
--          - the distinct counters, each in COUNTER_FORMAT
--          - the distinct amounts, as doubles
--          - the operations, as bytes: a verb, a count, and that many triples of indexes into
--            the counters, KEYS and the amounts; then the meter, as meters.lua says, or 0
-- The other arguments may be empty, or left out at the end.
-- ARGV[2]  the distinct fields of meters, each in METER_FIELD_FORMAT
-- ARGV[3]  the distinct cells of meters, as meters.lua says
-- ARGV[4]  a METADATA_FORMAT for each operation whose verb has METADATA_FLAG added
-- ARGV[5]  the source of checkpoints, for balances
-- ARGV[6]  a SAVED_FORMAT for each counter of the operations that merge
-- Returns  doubles: the time, then for each operation its verdict, each counter's
--          state before the charge, and its receipt if it has metadata. After them comes
--          the text of each meter that was read, ending in a zero byte.
--
-- Uses:     nothing
-- Provides: the fields of BATCH_FORMAT, now, expiryShift, otherKeys, amounts, ops, reply, and
--           short names for library functions, which every file uses

local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max
local pack, unpackFrom, byte, rep, call = struct.pack, struct.unpack, string.byte, string.rep, redis.call
local KEYS, ARGV, unpack = KEYS, ARGV, unpack -- A local is faster than a global.

-- callerNow is in milliseconds, or 0 for Redis's own time.
local callerNow, replyLength, counterKeyCount, counterCount, amountCount, hasMeters, countersAt = unpackFrom(BATCH_FORMAT, ARGV[1])
local otherKeys = KEYS[counterKeyCount + 1] and { unpack(KEYS, counterKeyCount + 1) }
local amounts = { unpackFrom('<' .. rep('d', amountCount), ARGV[1], countersAt + counterCount * COUNTER_SIZE) }
local ops = { byte(ARGV[1], amounts[amountCount + 1], -1) } -- struct.unpack also returns the next position.

-- Lua cannot reserve room in a list, but unpacking an empty one gives that many nils.
local empty = {}
local reply = { unpack(empty, 1, replyLength) }

local clock = call('TIME')
local now = clock[1] * 1000 + floor(clock[2] / 1000)

-- Adding expiryShift to a time converts it to Redis's clock, for a key's expiry. A
-- caller's clock may stand still, so keys then get an extra hour.
local expiryShift = 0
if callerNow ~= 0 then
  expiryShift = now - callerNow + 3600000
  now = callerNow
end
reply[1] = now
