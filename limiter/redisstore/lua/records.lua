-- A record is one string: a version byte, then for each counter its id and
-- state. Here it is a flat list of those numbers, read and written once a batch.

local VERSION, ENTRY, ENTRY_SIZE, FIELDS = 1, 'I4I6I6I6I6', 28, 5

local stored = call('MGET', unpack(KEYS))
local records, changed = {}, {}

local formats = setmetatable({}, {
  __index = function(known, entries)
    known[entries] = '<' .. string.rep(ENTRY, entries)
    return known[entries]
  end,
})

-- Returns nil for a value in another format.
local function loadRecord(key)
  local value, record = stored[key], nil
  if not value then
    record = {}
  elseif #value % ENTRY_SIZE == 1 and string.byte(value) == VERSION then
    record = { unpackFrom(formats[(#value - 1) / ENTRY_SIZE], value, 2) }
    record[#record] = nil -- struct.unpack adds the next position
  end
  records[key] = record
  return record
end

-- Where a counter's entry starts, or where it would be added.
local function findEntry(record, id)
  local length = #record
  for at = 1, length, FIELDS do
    if record[at] == id then
      return at
    end
  end
  return length + 1
end

local function putEntry(key, id, expires, stamp, used, extra)
  local record = records[key]
  local at = findEntry(record, id)
  record[at] = id
  record[at + 1] = expires
  record[at + 2] = stamp
  record[at + 3] = used
  record[at + 4] = extra
  changed[key] = record
end

local function readEntry(counter, record, key)
  local at = findEntry(record, counter.id)
  local storedStamp = record[at + 2]
  if not storedStamp then
    return advance(counter, 0)
  end
  local expires, stamp, used, extra = advance(counter, record[at + 1], storedStamp, record[at + 3], record[at + 4])
  if stamp < storedStamp then -- pulled back after the clock stepped back
    putEntry(key, counter.id, expires, stamp, used, extra)
  end
  return expires, stamp, used, extra
end

local function saveRecord(key, record)
  local length, latest = #record, 0
  for at = length - FIELDS + 1, 1, -FIELDS do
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
  if length == 0 then
    call('DEL', KEYS[key])
  else
    local value = string.char(VERSION) .. pack(formats[length / FIELDS], unpack(record, 1, length))
    call('SET', KEYS[key], value, 'PXAT', latest + expiryShift)
  end
end
