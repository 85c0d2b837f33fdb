-- This file handles idempotency records, reservations and concurrency slots, which
-- kernel/metadata.go explains. Other releases read these values, so the formats must not change.
--
-- An idempotency record is a string of IDEMPOTENCY_RECORD: the fingerprint and the receipt.
-- A reservation is a string of HEADER (its expiry, and 1 once settled), then a
-- RESERVED_CHARGE for each counter. A concurrency rule's slots are a sorted set of
-- reservation ids, scored by expiry.
--
-- Uses:     otherKeys, amounts, ops, reply (header.lua); counters (definitions.lua);
--           mulDiv, refillTime (algorithms.lua);
--           expiryArgument (records.lua); appendLog, searchLog (logs.lua); spendBalance (balances.lua);
--           charge, isUncharged, writeEntry (counters.lua)
-- Provides: applyMetadata, which is defined only if the batch needs it, to save time

local applyMetadata
if ARGV[4] and ARGV[4] ~= '' then
  local IDEMPOTENCY_RECORD = '<dddd'
  local HEADER = '<dB'
  local HEADER_SIZE = 9
  local RESERVED_CHARGE = '<I4dd'

  -- Iterates over an operation's counters. It yields each counter, its index in KEYS,
  -- the index in the reply that its state follows, its amount, and its number from 1.
  local function countersOf(op)
    local number = 0
    return function()
      local at = op.first + 3 * number
      number = number + 1
      if at <= op.last then
        return counters[ops[at]], ops[at + 1], op.out + STATE_VALUES * (number - 1), amounts[ops[at + 2]], number
      end
    end
  end

  local function expiry(counter, timestamp, used, aux)
    return timestamp + (counter[KIND] == FIXED_WINDOW and 0 or counter[IS_BUCKET] and refillTime(counter, used, aux) or counter[WINDOW])
  end

  local function holdSlot(name, op)
    call('ZREMRANGEBYSCORE', name, '-inf', now)
    call('ZADD', name, op.expires, op.member)
    if call('PEXPIREAT', name, expiryArgument(op.expires), 'NX') == 0 then
      call('PEXPIREAT', name, expiryArgument(op.expires), 'GT')
    end
  end

  local function saveReservation(op, expires, settled, charges)
    call('SET', op.reservationKey, pack(HEADER, expires, settled) .. charges, 'PXAT', expiryArgument(expires + SETTLE_GRACE))
  end

  -- Returns the expiry, whether it is settled and the charges, or nil if there is no reservation.
  local function loadReservation(op)
    local value = call('GET', op.reservationKey)
    if value then
      local expires, settled = unpackFrom(HEADER, value)
      if now < expires + SETTLE_GRACE then
        return expires, settled == 1, string.sub(value, HEADER_SIZE + 1)
      end
    end
  end

  local function reserve(op)
    local charges = {}
    for counter, key, out, amount in countersOf(op) do
      local charged = not (counter[SHADOW] and isUncharged(counter, out))
      if charged and counter[KIND] == CONCURRENCY then
        holdSlot(KEYS[key], op)
      elseif charged then
        local expires = expiry(counter, reply[out + 2], reply[out + 3] + amount, reply[out + 4])
        charges[#charges + 1] = pack(RESERVED_CHARGE, counter[ID], amount, expires)
      end
    end
    saveReservation(op, op.expires, 0, table.concat(charges))
  end

  local function saveIdempotencyRecord(op, ttl)
    call('SET', op.idempotencyKey, pack(IDEMPOTENCY_RECORD, op.fingerprint, op.id, op.at, op.expires), 'PXAT', expiryArgument(op.at + ttl))
  end

  local function addOnce(op)
    local original = call('GET', op.idempotencyKey)
    local originalAt = original and select(3, unpackFrom(IDEMPOTENCY_RECORD, original))
    if original and originalAt > op.at - REPLAY_WINDOW then
      op.at = originalAt
      return VERDICT_REPLAYED
    elseif now >= op.at + op.ttl - REPLAY_WINDOW then
      return VERDICT_EXPIRED
    end
    charge(op.first, op.last, op.out, false)
    saveIdempotencyRecord(op, op.ttl)
    return VERDICT_ALLOWED
  end

  local function takeOnce(op, verdict)
    local original = op.idempotencyKey and call('GET', op.idempotencyKey)
    if original then
      local fingerprint, id, at, expires = unpackFrom(IDEMPOTENCY_RECORD, original)
      if now < at + REPLAY_WINDOW then
        op.id, op.at, op.expires = id, at, expires
        return fingerprint == op.fingerprint and VERDICT_REPLAYED or VERDICT_CONFLICT
      end
    end
    if op.verb == VERB_TAKE and verdict == VERDICT_ALLOWED then
      charge(op.first, op.last, op.out, false)
      op.at, op.expires = now, now + op.ttl
      if op.idempotencyKey then
        saveIdempotencyRecord(op, IDEMPOTENCY_RETENTION)
      end
      if op.reservationKey then
        reserve(op)
      end
    end
    return verdict
  end

  local function refundLog(counter, name, time, refund)
    local first = searchLog(name, call('LLEN', name), TIME_FIELD, time - 1)
    local later = call('LRANGE', name, first, -1)
    if #later == 0 or unpackFrom(LOG_ENTRY, later[1]) ~= time then
      return
    end
    call('RPOP', name, #later)
    local _, total = unpackFrom(LOG_ENTRY, later[1])
    for _, entry in ipairs(later) do
      local at, before, after = unpackFrom(LOG_ENTRY, entry)
      local amount = after - before
      if at == time then
        amount, refund = max(amount - refund, 0), max(refund - amount, 0)
      end
      if amount > 0 then
        call('RPUSH', name, pack(LOG_ENTRY, at, total, total + amount))
        total = total + amount
      end
    end
    local newest = call('LINDEX', name, -1)
    if newest then
      call('PEXPIREAT', name, expiryArgument(unpackFrom(LOG_ENTRY, newest) + counter[WINDOW]))
    end
  end

  local function settleCounter(counter, key, out, number, refund, reservedExpires)
    local timestamp, used, aux = reply[out + 2], reply[out + 3], reply[out + 4]
    if counter[KIND] == SLIDING_LOG then
      if refund > 0 then
        refundLog(counter, KEYS[key], reservedExpires - counter[WINDOW], refund)
      elseif used < MAX_USED then
        appendLog(counter, KEYS[key], timestamp, min(-refund, MAX_USED - used))
      end
      return
    elseif counter[KIND] == BALANCE then
      reply[out + 3], reply[out + 4] = spendBalance(key, -refund)
      return
    elseif refund < 0 then
      used = min(used - refund, MAX_USED)
    elseif counter[IS_BUCKET] then
      used = used - min(refund, (mulDiv(max(reservedExpires - now, 0), counter[LIMIT], counter[WINDOW])))
      if used <= 0 then
        used, aux = 0, 0
      end
    elseif counter[KIND] == FIXED_WINDOW and timestamp == reservedExpires then
      used, aux = max(used - refund, 0), min(aux + min(refund, used), MAX_REFUNDED)
    elseif expiry(counter, timestamp) == reservedExpires then
      used = max(used - refund, 0)
    elseif timestamp == reservedExpires then
      aux = max(aux - refund, 0)
    end
    reply[out + 3], reply[out + 4] = used, aux
    writeEntry(key, number, counter[ID], expiry(counter, timestamp, used, aux) - timestamp, timestamp, used, aux)
  end

  local function settle(op)
    local expires, settled, charges = loadReservation(op)
    if not expires or settled then
      return (not expires and now >= op.expires + SETTLE_GRACE) and VERDICT_EXPIRED or VERDICT_REPLAYED
    end
    for counter, _, out in countersOf(op) do
      if counter[KIND] == BALANCE and reply[out + 1] == 0 then
        return VERDICT_NO_BALANCE
      end
    end
    local reservedAmounts, expiries, position = {}, {}, 1
    while position < #charges do
      local id, amount, reservedExpires, nextPosition = unpackFrom(RESERVED_CHARGE, charges, position)
      reservedAmounts[id], expiries[id], position = amount, reservedExpires, nextPosition
    end
    for counter, key, out, amount, number in countersOf(op) do
      local reserved = reservedAmounts[counter[ID]]
      if counter[KIND] == CONCURRENCY then
        call('ZREM', KEYS[key], op.member)
      elseif reserved and reserved ~= amount then
        settleCounter(counter, key, out, number, reserved - amount, expiries[counter[ID]])
      end
    end
    if expires == op.expires then
      call('DEL', op.reservationKey)
    else
      saveReservation(op, expires, 1, '')
    end
    return VERDICT_ALLOWED
  end

  local function extend(op)
    local expires, settled, charges = loadReservation(op)
    if not expires or settled or expires <= now then
      return VERDICT_EXPIRED
    end
    op.expires = max(expires, now + op.ttl)
    for _, key in countersOf(op) do
      if call('ZSCORE', KEYS[key], op.member) then
        holdSlot(KEYS[key], op)
      end
    end
    saveReservation(op, op.expires, 0, charges)
    return VERDICT_ALLOWED
  end

  local handlers, position = { [VERB_SETTLE] = settle, [VERB_EXTEND] = extend, [VERB_ADD] = addOnce }, 1

  -- Completes an operation after evaluate, and appends its receipt to the reply.
  function applyMetadata(verb, first, last, out, isEvaluated)
    local op = { verb = verb, first = first, last = last, out = out }
    local idempotencyIndex, reservationIndex
    idempotencyIndex, reservationIndex, op.fingerprint, op.ttl, op.id, op.at, op.expires, position = unpackFrom(METADATA_FORMAT, ARGV[4], position)
    op.idempotencyKey, op.reservationKey, op.member = otherKeys[idempotencyIndex], otherKeys[reservationIndex], pack('<d', op.id)
    if isEvaluated then
      reply[out] = (handlers[verb] or takeOnce)(op, reply[out])
    end
    local receipt = out + 1 + STATE_VALUES * (last - first + 3) / 3
    reply[receipt], reply[receipt + 1], reply[receipt + 2] = op.id, op.at, op.expires
  end
end
