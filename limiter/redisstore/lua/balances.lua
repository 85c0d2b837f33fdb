-- This file reads and writes balances: see kernel/balance.go. A balance is a string of
-- BALANCE_FORMAT that never expires. Other releases read it, so the format must not change.
--
-- A restart or a failover may bring back an old value, which would allow money to be spent twice.
-- So a balance is stamped with the Redis process and the source of checkpoints that set it, and
-- under any other it counts as not set until it is merged with a saved copy.
--
-- Uses:     hasBalances (definitions.lua); stored, BALANCE_LAYOUT (records.lua)
-- Provides: readBalance, spendBalance, mergeBalance, saveBalances, which are defined only if the
--           batch needs them

local readBalance, spendBalance, mergeBalance, saveBalances
if hasBalances then
  -- The fields are BALANCE_LAYOUT, the stamp, and then the version, granted, spent and refunded.
  local BALANCE_FORMAT = '<Bc16dddd'
  local STAMP_SIZE = 16
  local info = redis.pcall('INFO', 'server') -- Without permission for it, only a missing balance is noticed.
  local process = type(info) == 'string' and string.match(info, 'run_id:(%x+)') or ''
  local currentStamp = string.sub(redis.sha1hex(process .. (ARGV[5] or '')), 1, STAMP_SIZE)

  local function decodeBalance(key)
    if not stored[key] then
      return { isSet = false, version = 0, granted = 0, spent = 0, refunded = 0 }
    end
    local _, stamp, version, granted, spent, refunded = unpackFrom(BALANCE_FORMAT, stored[key])
    return { isSet = stamp == currentStamp, version = version, granted = granted, spent = spent, refunded = refunded }
  end

  local balances, changedBalances = {}, {} -- Both are indexed like KEYS.
  local function balanceAt(key)
    balances[key] = balances[key] or decodeBalance(key)
    return balances[key]
  end

  function readBalance(key)
    local balance = balanceAt(key)
    if not balance.isSet then
      return 0, 0, 0, 0
    end
    return NEVER, balance.granted, balance.spent, balance.refunded
  end

  -- Returns the new spent and refunded totals.
  function spendBalance(key, amount)
    local balance = balanceAt(key)
    if amount < 0 then
      amount = max(amount, -balance.spent)
      balance.refunded = balance.refunded - amount
    end
    balance.spent = balance.spent + amount
    changedBalances[key] = balance
    return balance.spent, balance.refunded
  end

  function mergeBalance(key, version, granted, spent, refunded)
    local balance = balanceAt(key)
    if not balance.isSet and version == 0 then
      return
    elseif not balance.isSet or version > balance.version then
      balance.isSet, balance.version, balance.granted = true, version, granted
    end
    local charged = max(balance.spent + balance.refunded, spent + refunded)
    balance.refunded = max(balance.refunded, refunded)
    balance.spent = charged - balance.refunded
    changedBalances[key] = balance
  end

  function saveBalances()
    for key, b in pairs(changedBalances) do
      call('SET', KEYS[key], pack(BALANCE_FORMAT, BALANCE_LAYOUT, currentStamp, b.version, b.granted, b.spent, b.refunded))
    end
  end
end
