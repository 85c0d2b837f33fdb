-- A record is one string: a version byte, then for each counter its id and
-- state. Here it is a flat list of those numbers, read and written once a batch.

local VERSION, ENTRY, ENTRY_SIZE, FIELDS, FIRST = 1, 'I4I6I6I6I6', 28, 5, 2

local stored = KEYS[1] and call('MGET', unpack(KEYS))
local records, changed = {}, {}

local function memoize(compute)
  return setmetatable({}, {
    __index = function(known, argument)
      known[argument] = compute(argument)
      return known[argument]
    end,
  })
end

local formats = memoize(function(entries) return '<B' .. string.rep(ENTRY, entries) end)
-- Redis takes as long to format a number as to run the SET, and most of a
-- batch's records expire at the same moment.
local deadlines = memoize(function(time) return string.format('%.0f', time + expiryShift) end)

-- Returns nil for a value in another format.
local function loadRecord(key)
  local value, record = stored[key], nil
  if not value then
    record = { VERSION }
  elseif #value % ENTRY_SIZE == 1 then
    record = { unpackFrom(formats[(#value - 1) / ENTRY_SIZE], value) }
    record[#record] = nil -- struct.unpack adds the next position
    if record[1] ~= VERSION then
      return nil
    end
  end
  records[key] = record
  return record
end

local function saveRecord(key, record)
  local length, latest = #record, 0
  for at = length - FIELDS + 1, FIRST, -FIELDS do
    local expires = record[at + 1]
    if expires <= now then -- the last entry takes its place
      length = length - FIELDS
      for field = 0, FIELDS - 1 do
        record[at + field] = record[length + 1 + field]
      end
    elseif expires > latest then
      latest = expires
    end
  end
  if latest == 0 then
    call('DEL', KEYS[key])
  else
    call('SET', KEYS[key], pack(formats[(length - 1) / FIELDS], unpack(record, 1, length)), 'PXAT', deadlines[latest])
  end
end
