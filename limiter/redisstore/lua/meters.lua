-- This file adds to meters, and reads them. meter.go describes their hashes. An operation's
-- meter is otherKeys[ops[at]], and is followed in ops by the number of its charges and their indexes.
--
-- Uses:     now, otherKeys (header.lua); memoize, expiryArguments (records.lua); ops (counters.lua)
-- Provides: meterMissesNow, addToMeter, readMeter, saveMeters, which are defined only if the
--           batch needs them

local meterMissesNow, addToMeter, readMeter, saveMeters
if ARGV[7] then
  -- Each increment has a field, and the sum to add to it in each meter. Charges share one if they can.
  local charges, increments, incrementsNow, hashes = {}, {}, {}, {}
  local position, anyMissesNow = 1, false
  while position < #ARGV[7] do
    local start, periodEnd, at, amount, field, nextPosition = unpackFrom(METER_CHARGE_FORMAT, ARGV[7], position)
    local increment = at == 0 and incrementsNow[field]
    if not increment then
      increment = { field = field, periodEnd = periodEnd, at = at == 0 and now or at, sums = {} }
      increments[#increments + 1] = increment
      incrementsNow[field] = at == 0 and increment or incrementsNow[field]
    end
    local missesNow = at == 0 and (now < start or now >= periodEnd)
    charges[#charges + 1] = { sums = increment.sums, amount = amount, missesNow = missesNow }
    position, anyMissesNow = nextPosition, anyMissesNow or missesNow
  end

  if anyMissesNow then
    function meterMissesNow(at)
      for index = at + 2, at + 1 + ops[at + 1] do
        if charges[ops[index]].missesNow then
          return true
        end
      end
    end
  end

  function addToMeter(at, subtracted)
    local key = ops[at]
    for index = at + 2, at + 1 + ops[at + 1] do
      local charge = charges[ops[index]]
      charge.sums[key] = (charge.sums[key] or 0) + charge.amount - subtracted
    end
  end

  local integers = memoize(function(number) return string.format('%.0f', number) end)

  -- If the increment is its period's first, this notes the time and drops the periods that are too old.
  local function beginPeriod(name, increment)
    local period = string.match(increment.field, '^%S+')
    if call('HSETNX', name, period .. ' ' .. FIRST_USE_FIGURE, integers[increment.at]) == 0 then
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
    call('PEXPIREAT', name, expiryArguments[latest])
  end

  local function writeSums()
    local tryCall = redis.pcall
    for _, increment in ipairs(increments) do
      local sums = increment.sums
      for key, sum in pairs(sums) do
        -- A total that would overflow stays as it is, instead of failing the whole batch.
        if sum ~= 0 and tryCall('HINCRBY', otherKeys[key], increment.field, integers[sum]) == sum then
          beginPeriod(otherKeys[key], increment)
        end
        sums[key] = nil
      end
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

