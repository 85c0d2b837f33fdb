-- The main loop evaluates each operation in turn, and charges all of its counters and its
-- meter, or nothing. The changed records, balances and meters are written once, at the end.
--
-- Uses:     ops, reply (header.lua); records, saveRecord (records.lua); saveBalances (balances.lua);
--           evaluate, charge (counters.lua); applyMetadata (metadata.lua); merge (merge.lua);
--           meterMissesNow, addToMeter, readMeter, saveMeters (meters.lua)
-- Provides: the script's result

local position, out = 1, 2 -- the operation's indexes in ops and in reply
while ops[position] do
  local verb, count = ops[position], ops[position + 1]
  local first, last = position + 2, position + 3 * count - 1
  local meter = ops[last + 3] ~= 0 and last + 3
  local verdict = evaluate(first, last, out)
  if meterMissesNow and meter and meterMissesNow(meter) then
    verdict = VERDICT_WRONG_PERIOD
  end
  reply[out] = verdict
  local isEvaluated = verdict == VERDICT_ALLOWED or verdict == VERDICT_REFUSED
  if verb == VERB_TAKE and verdict == VERDICT_ALLOWED or (verb == VERB_SET or verb == VERB_ADD) and isEvaluated then
    charge(first, last, out, verb == VERB_SET)
    if meter then
      addToMeter(meter, verb == VERB_SET and reply[out + 3] or 0)
    end
  elseif verb == VERB_MERGE then
    merge(first, last, out, isEvaluated)
  elseif verb == VERB_READ_METER then
    readMeter(meter)
  elseif verb >= METADATA_FLAG then
    applyMetadata(verb - METADATA_FLAG, first, last, out, isEvaluated)
    if meter and reply[out] == VERDICT_ALLOWED then
      addToMeter(meter, 0)
    end
    out = out + RECEIPT_VALUES
  end
  position = meter and meter + 2 + 2 * ops[meter + 1] or last + 4
  out = out + 1 + STATE_VALUES * count
end

for key = 1, counterKeyCount do
  local record = records[key]
  if record and record[IS_CHANGED] then
    saveRecord(key, record)
  end
end
if saveBalances then
  saveBalances()
end
local values = pack('<' .. rep('d', replyLength), unpack(reply, 1, replyLength))
return saveMeters and values .. saveMeters() or values
