-- This file adds to meters, and reads them. meter.go describes their hashes. An operation's
-- meter is otherKeys[ops[at]], and is followed in ops by the number of its charges, and for each
-- charge the indexes of its cell and its amount.
--
-- Uses:     now, hasMeters, otherKeys, amounts, ops (header.lua); expiryArgument (records.lua)
-- Provides: meterMissesNow, addToMeter, readMeter, saveMeters, which are defined only if the
--           batch needs them

local meterMissesNow, addToMeter, readMeter, saveMeters
if hasMeters == 1 then
  local encodedFields, encodedCells = ARGV[2] or '', ARGV[3] or ''
  local fields, chargedAt, missesNow, hashes = {}, {}, {}, {}
  local position = 1
  while position < #encodedFields do
    local index, start, periodEnd, at = #fields + 1, nil, nil, nil
    start, periodEnd, at, fields[index], position = unpackFrom(METER_FIELD_FORMAT, encodedFields, position)
    chargedAt[index] = at == 0 and now or at
    if at == 0 and (now < start or now >= periodEnd) then
      missesNow[index] = true
    end
  end

  -- A cell is one field of one meter, and is written once for the batch. Its indexes into otherKeys
  -- and fields are at cells[2 * its number - 1] and cells[2 * its number].
  local cells, sums = { byte(encodedCells, 1, -1) }, {}
  for cell = 1, #cells / 2 do
    sums[cell] = 0
  end

  if next(missesNow) then
    function meterMissesNow(at)
      for index = at + 2, at + 2 * ops[at + 1], 2 do
        if missesNow[cells[2 * ops[index]]] then
          return true
        end
      end
    end
  end

  function addToMeter(at, subtracted)
    for index = at + 2, at + 2 * ops[at + 1], 2 do
      local cell = ops[index]
      sums[cell] = sums[cell] + amounts[ops[index + 1]] - subtracted
    end
  end

  -- '%d' is several times faster, but it has only 32 bits on some machines.
  local function integerText(number)
    return string.format(math.abs(number) < 2 ^ 31 and '%d' or '%.0f', number)
  end

  -- If the field is its period's first, this notes the time and drops the periods that are too old.
  local function beginPeriod(name, firstField)
    local period = string.match(fields[firstField], '^%S+')
    if call('HSETNX', name, period .. ' ' .. FIRST_USE_FIGURE, integerText(chargedAt[firstField])) == 0 then
      return
    end
    local latest = 0
    for _, field in ipairs(call('HKEYS', name)) do
      local expires = string.match(field, '^%d+-(%d+)') + METER_RETENTION
      latest = max(latest, expires)
      if expires <= now then
        call('HDEL', name, field)
      end
    end
    call('PEXPIREAT', name, expiryArgument(latest))
  end

  local function writeSums()
    local tryCall = redis.pcall
    for cell = 1, #sums do
      local name, field, sum = otherKeys[cells[2 * cell - 1]], cells[2 * cell], sums[cell]
      -- A total that would overflow stays as it is, instead of failing the whole batch.
      if sum ~= 0 and tryCall('HINCRBY', name, fields[field], sum == 1 and '1' or integerText(sum)) == sum then
        beginPeriod(name, field)
      end
      sums[cell] = 0
    end
  end

  -- A read includes the batch's earlier operations, as a balance that is read with it does.
  function readMeter(at)
    writeSums()
    hashes[#hashes + 1] = table.concat(call('HGETALL', otherKeys[ops[at]]), '\n') .. '\0'
  end

  -- Returns the text of the meters that were read.
  function saveMeters()
    writeSums()
    return table.concat(hashes)
  end
end
