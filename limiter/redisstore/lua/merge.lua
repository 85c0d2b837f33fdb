-- Merges quotas with saved copies of them: see kernel/totals.go.

local merge
if ARGV[5] ~= '' then
  local SAVED, position = '<ddd', 1

  function merge(first, last, out)
    local verdict = reply[out]
    for at = first, last, 2 do
      local stamp, charged, refunded = reply[out + 2], reply[out + 3] + reply[out + 4], reply[out + 4]
      local savedStamp, savedUsed, savedRefunded
      savedStamp, savedUsed, savedRefunded, position = unpackFrom(SAVED, ARGV[5], position)
      local behind = savedRefunded > refunded
      local unspent = charged == refunded
      if stamp ~= savedStamp and unspent ~= (savedUsed == 0) then
        behind, stamp, charged, refunded = unspent, savedStamp, savedUsed + savedRefunded, savedRefunded
      elseif savedUsed + savedRefunded > charged then
        behind, stamp, charged = true, savedStamp, savedUsed + savedRefunded
      end
      if behind and verdict <= REFUSED then
        refunded = max(refunded, savedRefunded)
        put(ops[at + 1], (at - first) / 2 + 1, counters[ops[at]].id, 0, stamp, charged - refunded, refunded)
      end
      out = out + 4
    end
  end
end
