-- Idempotency keys, reservations and their leases: kernel/terms.go explains
-- them. A batch without terms does not even pay for defining these functions.
--
-- An idempotency key is a string of ONCE: the fingerprint and the receipt.
-- A reservation is a string of HEAD (its expiry, and 1 once settled), then a
-- CHARGED for each counter. A concurrency rule's leases are a sorted set of
-- reservation ids, scored by expiry.

local applyTerms
if ARGV[4] ~= '' then
  local TERMS, ONCE, HEAD, HEAD_SIZE, CHARGED = '<BBddddd', '<dddd', '<dB', 9, '<I4dd'
  local REPLAY_WINDOW, SETTLE_GRACE = 5 * 60 * 1000, 60 * 60 * 1000
  local REPLAYED, CONFLICT, GONE = 4, 5, 6
  local SETTLE, EXTEND = 3, 4

  -- Iterates over an operation's counters: each with its key, the place of its
  -- state in the reply, and its number.
  local function countersOf(op)
    local number = 0
    return function()
      local at = op.first + 2 * number
      number = number + 1
      if at <= op.last then
        return counters[ops[at]], ops[at + 1], op.out + 4 * (number - 1), number
      end
    end
  end

  local function expiry(counter, stamp, used, extra)
    local kind = counter.kind
    return stamp + (kind == FIXED and 0 or kind >= TOKEN and refillTime(counter, used, extra) or counter.window)
  end

  local function hold(name, op)
    call('ZREMRANGEBYSCORE', name, '-inf', now)
    call('ZADD', name, op.expires, op.member)
    if call('PEXPIREAT', name, deadlines[op.expires], 'NX') == 0 then
      call('PEXPIREAT', name, deadlines[op.expires], 'GT')
    end
  end

  local function saveReservation(op, expires, settled, charges)
    call('SET', op.reservation, pack(HEAD, expires, settled) .. charges, 'PXAT', deadlines[expires + SETTLE_GRACE])
  end

  -- Returns the expiry, whether it is settled and the charges; or nothing.
  local function loadReservation(op)
    local value = call('GET', op.reservation)
    if value then
      local expires, settled = unpackFrom(HEAD, value)
      if now < expires + SETTLE_GRACE then
        return expires, settled == 1, string.sub(value, HEAD_SIZE + 1)
      end
    end
  end

  local function reserve(op)
    local charges = {}
    for counter, key, out in countersOf(op) do
      local charged = not (counter.shadow and isUncharged(counter, out))
      if charged and counter.kind == LEASED then
        hold(KEYS[key], op)
      elseif charged then
        local expires = expiry(counter, reply[out + 2], reply[out + 3] + counter.amount, reply[out + 4])
        charges[#charges + 1] = pack(CHARGED, counter.id, counter.amount, expires)
      end
    end
    saveReservation(op, op.expires, 0, table.concat(charges))
  end

  local function takeOnce(op, verdict)
    local first = op.once and call('GET', op.once)
    if first then
      local fingerprint, id, at, expires = unpackFrom(ONCE, first)
      if now < at + REPLAY_WINDOW then
        op.id, op.at, op.expires = id, at, expires
        return fingerprint == op.fingerprint and REPLAYED or CONFLICT
      end
    end
    if op.verb == TAKE and verdict == ADMITTED then
      charge(op.first, op.last, op.out, false)
      op.at, op.expires = now, now + op.ttl
      if op.once then
        call('SET', op.once, pack(ONCE, op.fingerprint, op.id, op.at, op.expires), 'PXAT', deadlines[now + REPLAY_WINDOW])
      end
      if op.reservation then
        reserve(op)
      end
    end
    return verdict
  end

  local function refundLog(counter, name, time, refund)
    local first = searchLog(name, call('LLEN', name), TIME, time - 1)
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
      call('PEXPIREAT', name, deadlines[unpackFrom(LOG_ENTRY, newest) + counter.window])
    end
  end

  local function settleCounter(counter, key, out, number, refund, chargedExpires)
    local stamp, used, extra = reply[out + 2], reply[out + 3], reply[out + 4]
    if counter.kind == LOGGED then
      if refund > 0 then
        refundLog(counter, KEYS[key], chargedExpires - counter.window, refund)
      elseif used < MAX_USED then
        appendLog(counter, KEYS[key], stamp, min(-refund, MAX_USED - used))
      end
      return
    elseif refund < 0 then
      used = min(used - refund, MAX_USED)
    elseif counter.kind >= TOKEN then
      used = used - min(refund, (mulDiv(max(chargedExpires - now, 0), counter.limit, counter.window)))
      if used <= 0 then
        used, extra = 0, 0
      end
    elseif counter.kind == FIXED and stamp == chargedExpires then
      used, extra = max(used - refund, 0), min(extra + min(refund, used), MAX_REFUNDED)
    elseif expiry(counter, stamp) == chargedExpires then
      used = max(used - refund, 0)
    elseif stamp == chargedExpires then
      extra = max(extra - refund, 0)
    end
    reply[out + 3], reply[out + 4] = used, extra
    put(key, number, counter.id, expiry(counter, stamp, used, extra) - stamp, stamp, used, extra)
  end

  local function settle(op)
    local expires, settled, charges = loadReservation(op)
    if not expires or settled then
      return (not expires and now >= op.expires + SETTLE_GRACE) and GONE or REPLAYED
    end
    local amounts, expiries, position = {}, {}, 1
    while position < #charges do
      local id, amount, chargedExpires, following = unpackFrom(CHARGED, charges, position)
      amounts[id], expiries[id], position = amount, chargedExpires, following
    end
    for counter, key, out, number in countersOf(op) do
      local amount = amounts[counter.id]
      if counter.kind == LEASED then
        call('ZREM', KEYS[key], op.member)
      elseif amount and amount ~= counter.amount then
        settleCounter(counter, key, out, number, amount - counter.amount, expiries[counter.id])
      end
    end
    if expires == op.expires then
      call('DEL', op.reservation)
    else
      saveReservation(op, expires, 1, '')
    end
    return ADMITTED
  end

  local function extend(op)
    local expires, settled, charges = loadReservation(op)
    if not expires or settled or expires <= now then
      return GONE
    end
    op.expires = max(expires, now + op.ttl)
    for _, key in countersOf(op) do
      if call('ZSCORE', KEYS[key], op.member) then
        hold(KEYS[key], op)
      end
    end
    saveReservation(op, op.expires, 0, charges)
    return ADMITTED
  end

  local position = 1

  -- Completes a judged operation, and appends its receipt to the reply.
  function applyTerms(verb, first, last, out)
    local op, once, reservation = { verb = verb, first = first, last = last, out = out }, nil, nil
    once, reservation, op.fingerprint, op.ttl, op.id, op.at, op.expires, position = unpackFrom(TERMS, ARGV[4], position)
    op.once, op.reservation, op.member = KEYS[once], KEYS[reservation], pack('<d', op.id)
    if reply[out] <= REFUSED then
      reply[out] = (verb == SETTLE and settle or verb == EXTEND and extend or takeOnce)(op, reply[out])
    end
    for _, value in ipairs({ op.id, op.at, op.expires }) do
      reply[#reply + 1] = value
    end
  end
end

