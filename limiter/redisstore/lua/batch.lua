-- Judges each operation in turn, charges it whole or not at all, and writes the
-- changed records last.

local WITH_TERMS, RECEIPT_VALUES = 8, 3

local at, out = 1, 2
while ops[at] do
  local verb, count = ops[at], ops[at + 1]
  local first, last = at + 2, at + 2 * count
  reply[out] = ADMITTED -- holds the place, so that reply stays an array
  local verdict = judge(first, last, out)
  reply[out] = verdict
  if verb == TAKE and verdict == ADMITTED or (verb == SET or verb == ADD) and verdict <= REFUSED then
    charge(first, last, out, verb == SET)
  elseif verb == MERGE then
    merge(first, last, out)
  elseif verb >= WITH_TERMS then
    applyTerms(verb - WITH_TERMS, first, last, out)
    out = out + RECEIPT_VALUES
  end
  at, out = last + 2, out + 1 + 4 * count
end

for key, record in pairs(changed) do
  saveRecord(key, record)
end
return pack('<' .. string.rep('d', #reply), unpack(reply))
