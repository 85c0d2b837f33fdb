-- This file merges quotas with saved copies of them: see MergeQuota in kernel/state.go.
--
-- Uses:     counters, ops, reply, writeEntry (counters.lua)
-- Provides: merge, which is defined only if the batch needs it

local merge
if ARGV[5] ~= '' then
  local position = 1

  function merge(first, last, out, isEvaluated)
    for at = first, last, 2 do
      local windowEnd, charged, refunded = reply[out + 2], reply[out + 3] + reply[out + 4], reply[out + 4]
      local savedEnd, savedUsed, savedRefunded
      savedEnd, savedUsed, savedRefunded, position = unpackFrom(SAVED_FORMAT, ARGV[5], position)
      local isBehind = savedRefunded > refunded
      local isUnused = charged == refunded
      if windowEnd ~= savedEnd and isUnused ~= (savedUsed == 0) then
        isBehind, windowEnd, charged, refunded = isUnused, savedEnd, savedUsed + savedRefunded, savedRefunded
      elseif savedUsed + savedRefunded > charged then
        isBehind, windowEnd, charged = true, savedEnd, savedUsed + savedRefunded
      end
      if isBehind and isEvaluated then
        refunded = max(refunded, savedRefunded)
        writeEntry(ops[at + 1], (at - first) / 2 + 1, counters[ops[at]].id, 0, windowEnd, charged - refunded, refunded)
      end
      out = out + STATE_VALUES
    end
  end
end
