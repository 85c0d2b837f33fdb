-- A record is one Redis string: a byte that names its layout, then an entry for each
-- counter, with its id, ttl (from timestamp to expiry), timestamp, used and aux. In Lua it
-- is a flat list of those numbers, read and written once for each batch. Other releases
-- read the same strings, so the layouts must not change.
--
-- Uses:     now, expiryShift, counterKeyCount (header.lua)
-- Provides: stored, records, changed, loadRecord, saveRecord, memoize, expiryArguments, FIRST_ENTRY,
--           ENTRY_FIELDS, BALANCE_LAYOUT

-- Three narrow entries take 64 bytes of Redis's memory, and three wide ones 96.
local WIDE, NARROW, BALANCE_LAYOUT, NARROW_LIMIT = 1, 2, 128, 2 ^ 24
local ENTRY_FORMATS, ENTRY_SIZES, ENTRY_FIELDS, FIRST_ENTRY = { 'I4I6I6I6I6', 'I4I3I6I3I3' }, { 28, 19 }, 5, 2

local stored = counterKeyCount > 0 and call('MGET', unpack(KEYS, 1, counterKeyCount))
local records, changed, storedExpiry = {}, {}, {} -- Each is indexed like KEYS.

local function memoize(compute)
  return setmetatable({}, {
    __index = function(known, argument)
      known[argument] = compute(argument)
      return known[argument]
    end,
  })
end

-- The struct format of a record is at the index 2 * its number of entries + its layout.
local formats = memoize(function(shape) return '<B' .. string.rep(ENTRY_FORMATS[2 - shape % 2], ceil(shape / 2) - 1) end)
-- This caches expiry times as strings. Redis takes as long to format a number as to run
-- the SET, and most of a batch's records expire at the same moment.
local expiryArguments = memoize(function(time) return string.format('%.0f', time + expiryShift) end)

-- Returns nil for a value in an unknown format.
local function loadRecord(key)
  local value, record = stored[key], nil
  if not value then
    record = { NARROW }
  else
    local layout = byte(value)
    local size = ENTRY_SIZES[layout]
    if size and #value % size == 1 then
      record = { unpackFrom(formats[2 * (#value - 1) / size + layout], value) }
      record[#record] = nil -- struct.unpack also returns the next position.
      local latest = 0
      for entry = FIRST_ENTRY, #record, ENTRY_FIELDS do
        local expires = record[entry + 1] + record[entry + 2]
        if expires > latest then
          latest = expires
        end
      end
      storedExpiry[key] = latest
    elseif layout == BALANCE_LAYOUT then -- It has no entries, and balances.lua reads it.
      record = { layout }
    end
  end
  records[key] = record
  return record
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
  record[1] = layout
  local value = pack(formats[2 * (length - 1) / ENTRY_FIELDS + layout], unpack(record, 1, length))
  if latest == storedExpiry[key] and #value == #stored[key] then -- This saves a tenth of the script's time.
    call('SETRANGE', KEYS[key], '0', value)
  else
    call('SET', KEYS[key], value, 'PXAT', expiryArguments[latest])
  end
end
