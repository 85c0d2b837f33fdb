-- The main loop evaluates each operation in turn, and charges all of its counters or
-- none. The changed records are written once, at the end.
--
-- Uses: ops, reply, evaluate, charge (counters.lua); applyMetadata (metadata.lua);
--       merge (merge.lua); changed, saveRecord (records.lua)
-- Provides: the script's result

local position, out = 1, 2 -- the operation's indexes in ops and in reply
while ops[position] do
  local verb, count = ops[position], ops[position + 1]
  local first, last = position + 2, position + 2 * count
  reply[out] = VERDICT_ALLOWED -- This placeholder keeps reply an array without holes.
  local verdict = evaluate(first, last, out)
  reply[out] = verdict
  local isEvaluated = verdict == VERDICT_ALLOWED or verdict == VERDICT_REFUSED
  if verb == VERB_TAKE and verdict == VERDICT_ALLOWED or (verb == VERB_SET or verb == VERB_ADD) and isEvaluated then
    charge(first, last, out, verb == VERB_SET)
  elseif verb == VERB_MERGE then
    merge(first, last, out, isEvaluated)
  elseif verb >= METADATA_FLAG then
    applyMetadata(verb - METADATA_FLAG, first, last, out, isEvaluated)
    out = out + RECEIPT_VALUES
  end
  position = last + 2
  out = out + 1 + STATE_VALUES * count
end

for key, record in pairs(changed) do
  saveRecord(key, record)
end
return pack('<' .. string.rep('d', #reply), unpack(reply))
