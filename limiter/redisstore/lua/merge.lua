-- This file merges quotas and balances with saved copies of them: see MergeQuota in kernel/state.go.
--
-- Uses:     amounts, ops, reply (header.lua); counters (definitions.lua); writeEntry (counters.lua);
--           mergeBalance (balances.lua)
-- Provides: merge, which is defined only if the batch needs it

local merge
if ARGV[6] then
  local position = 1

  -- Returns the end of the window and its used and refunded totals, or nil if they stay as they are.
  local function mergeQuota(out, savedEnd, savedUsed, savedRefunded)
    local windowEnd, charged, refunded = reply[out + 2], reply[out + 3] + reply[out + 4], reply[out + 4]
    local isBehind = savedRefunded > refunded
    local isUnused = charged == refunded
    if windowEnd ~= savedEnd and isUnused ~= (savedUsed == 0) then
      isBehind, windowEnd, charged, refunded = isUnused, savedEnd, savedUsed + savedRefunded, savedRefunded
    elseif savedUsed + savedRefunded > charged then
      isBehind, windowEnd, charged = true, savedEnd, savedUsed + savedRefunded
    end
    if isBehind then
      refunded = max(refunded, savedRefunded)
      return windowEnd, charged - refunded, refunded
    end
  end

  function merge(first, last, out, isEvaluated)
    for at = first, last, 3 do
      local counter, key = counters[ops[at]], ops[at + 1]
      local timestamp, used, refunded
      timestamp, used, refunded, position = unpackFrom(SAVED_FORMAT, ARGV[6], position)
      if isEvaluated and counter[KIND] == BALANCE then
        mergeBalance(key, amounts[ops[at + 2]], timestamp, used, refunded)
      elseif isEvaluated then
        timestamp, used, refunded = mergeQuota(out, timestamp, used, refunded)
        if timestamp then
          writeEntry(key, (at - first) / 3 + 1, counter[ID], 0, timestamp, used, refunded)
        end
      end
      out = out + STATE_VALUES
    end
  end
end
