-- A record is one Redis string: a byte that names its layout, then an entry for each
-- counter, with its id, ttl (from timestamp to expiry), timestamp, used and aux. Other releases
-- read the same strings, so the layouts must not change.
--
-- In Lua it is a flat list: IS_CHANGED, STORED_EXPIRY, and then the entries' numbers. It is read
-- and written once for each batch.
--
-- Uses:     now, expiryShift, counterKeyCount, empty (header.lua)
-- Provides: stored, records, saveRecord, expiryArgument, and the constants

local IS_CHANGED = 1
local STORED_EXPIRY = 2
local FIRST_ENTRY = 3
local ENTRY_FIELDS = 5

-- Three narrow entries take 64 bytes of Redis's memory, and three wide ones 96.
local WIDE = 1
local WIDE_ENTRY = 'I4I6I6I6I6'
local WIDE_SIZE = 28
local NARROW = 2
local NARROW_ENTRY = 'I4I3I6I3I3'
local NARROW_SIZE = 19
local NARROW_LIMIT = 16777216
local BALANCE_LAYOUT = 128

-- The records of a batch mostly have the same shape, so the last struct format is kept.
local lastLayout, lastCount, lastFormat
local function formatOf(layout, entryCount)
  if layout ~= lastLayout or entryCount ~= lastCount then
    lastLayout, lastCount, lastFormat = layout, entryCount, '<B' .. rep(layout == NARROW and NARROW_ENTRY or WIDE_ENTRY, entryCount)
  end
  return lastFormat
end

-- Redis takes as long to format a number as to run the SET, and most of a batch's records
-- expire at the same moment.
local expiryArguments = {}
local function expiryArgument(time)
  expiryArguments[time] = expiryArguments[time] or string.format('%.0f', time + expiryShift)
  return expiryArguments[time]
end

-- Both lists are indexed like KEYS. A value in an unknown format has no record.
local stored = counterKeyCount > 0 and call('MGET', unpack(KEYS, 1, counterKeyCount))
local records = { unpack(empty, 1, counterKeyCount) }
for key = 1, counterKeyCount do
  local value = stored[key]
  local layout = value and byte(value)
  local size = layout == NARROW and NARROW_SIZE or layout == WIDE and WIDE_SIZE
  if size and #value % size == 1 then
    local record, latest = { false, unpackFrom(formatOf(layout, (#value - 1) / size), value) }, 0
    record[#record] = nil -- This was the next position.
    for entry = FIRST_ENTRY, #record, ENTRY_FIELDS do
      local expires = record[entry + 1] + record[entry + 2]
      if expires > latest then
        latest = expires
      end
    end
    record[STORED_EXPIRY] = latest
    records[key] = record
  elseif not value or layout == BALANCE_LAYOUT then -- A balance has no entries, and balances.lua reads it.
    records[key] = { false, 0 }
  end
end

local function saveRecord(key, record)
  local length, latest, layout = #record, 0, NARROW
  for entry = length - ENTRY_FIELDS + 1, FIRST_ENTRY, -ENTRY_FIELDS do
    local ttl = record[entry + 1]
    local expires = record[entry + 2] + ttl
    if expires <= now then -- Overwrite the expired entry with the last one.
      length = length - ENTRY_FIELDS
      for field = 0, ENTRY_FIELDS - 1 do
        record[entry + field] = record[length + 1 + field]
      end
    else
      if expires > latest then
        latest = expires
      end
      if ttl + record[entry + 3] + record[entry + 4] >= NARROW_LIMIT then
        layout = WIDE
      end
    end
  end
  if latest == 0 then
    return call('DEL', KEYS[key])
  end
  local value = pack(formatOf(layout, (length - FIRST_ENTRY + 1) / ENTRY_FIELDS), layout, unpack(record, FIRST_ENTRY, length))
  if latest == record[STORED_EXPIRY] and #value == #stored[key] then -- This saves a tenth of the script's time.
    call('SETRANGE', KEYS[key], '0', value)
  else
    call('SET', KEYS[key], value, 'PXAT', expiryArgument(latest))
  end
end
