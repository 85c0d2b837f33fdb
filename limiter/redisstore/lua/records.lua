-- A record is one string: a byte that names its layout, then for each counter its
-- id, life (from stamp to expiry), stamp, used and extra. Here it is a flat list of
-- those numbers, read and written once a batch.

-- Three narrow entries take 64 bytes of Redis's memory, and three wide ones 96.
local WIDE, NARROW, FITS_NARROW = 1, 2, 2 ^ 24
local ENTRIES, ENTRY_SIZES, FIELDS, FIRST = { 'I4I6I6I6I6', 'I4I3I6I3I3' }, { 28, 19 }, 5, 2

local stored = KEYS[1] and call('MGET', unpack(KEYS))
local records, changed, storedUntil = {}, {}, {}

local function memoize(compute)
  return setmetatable({}, {
    __index = function(known, argument)
      known[argument] = compute(argument)
      return known[argument]
    end,
  })
end

-- By twice the number of entries, plus the layout.
local formats = memoize(function(shape) return '<B' .. string.rep(ENTRIES[2 - shape % 2], ceil(shape / 2) - 1) end)
-- Redis takes as long to format a number as to run the SET, and most of a
-- batch's records expire at the same moment.
local deadlines = memoize(function(time) return string.format('%.0f', time + expiryShift) end)

-- Returns nil for a value in another format.
local function loadRecord(key)
  local value, record = stored[key], nil
  if not value then
    record = { NARROW }
  else
    local layout = byte(value)
    local size = ENTRY_SIZES[layout]
    if size and #value % size == 1 then
      record = { unpackFrom(formats[2 * (#value - 1) / size + layout], value) }
      record[#record] = nil -- struct.unpack adds the next position
      local latest = 0
      for at = FIRST, #record, FIELDS do
        local expires = record[at + 1] + record[at + 2]
        if expires > latest then
          latest = expires
        end
      end
      storedUntil[key] = latest
    end
  end
  records[key] = record
  return record
end

local function saveRecord(key, record)
  local length, latest, layout = #record, 0, NARROW
  for at = length - FIELDS + 1, FIRST, -FIELDS do
    local life = record[at + 1]
    local expires = record[at + 2] + life
    if expires <= now then -- the last entry takes its place
      length = length - FIELDS
      for field = 0, FIELDS - 1 do
        record[at + field] = record[length + 1 + field]
      end
    else
      if expires > latest then
        latest = expires
      end
      if life + record[at + 3] + record[at + 4] >= FITS_NARROW then
        layout = WIDE
      end
    end
  end
  if latest == 0 then
    return call('DEL', KEYS[key])
  end
  record[1] = layout
  local value = pack(formats[2 * (length - 1) / FIELDS + layout], unpack(record, 1, length))
  if latest == storedUntil[key] and #value == #stored[key] then -- saves a tenth of the script's time
    call('SETRANGE', KEYS[key], '0', value)
  else
    call('SET', KEYS[key], value, 'PXAT', deadlines[latest])
  end
end
