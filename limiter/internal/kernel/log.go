package kernel

import "sort"

// Log is a sliding log, oldest entry first.
type Log []logEntry

// logEntry is one charge. It holds the running total before and after the charge, so
// the sum of any range of entries is one subtraction.
type logEntry struct {
	time, before, after int64
}

// Read drops the entries that have left the window and sums up the rest. Like
// [Counter.Advance], it moves back entries that are more than a window ahead.
func (l *Log) Read(c *Counter, now int64) State {
	entries := *l
	entries = entries[sort.Search(len(entries), func(i int) bool { return entries[i].time > now-c.Window }):]
	if len(entries) == 0 {
		*l = (*l)[:0]
		return State{timestamp: now}
	}

	newest := entries[len(entries)-1]
	used := newest.after - entries[0].before
	if newest.time > now+c.Window {
		newest = logEntry{time: now, after: used}
		entries = append(entries[:0], newest)
	}
	*l = entries

	var fitsAt int64
	if excess := min(used+c.Required()-c.Capacity, used); excess > 0 {
		target := entries[0].before + excess
		last := sort.Search(len(entries), func(i int) bool { return entries[i].after >= target })
		fitsAt = entries[last].time + c.Window
	}
	return NewState(newest.time+c.Window, max(newest.time, now), used, fitsAt)
}

// Charge adds an amount to a log that has just been read into s.
func (l *Log) Charge(s State, amount int64) { l.add(s.nextEntryAt(), amount) }

// add appends an entry, unless the amount is 0 or less.
func (l *Log) add(time, amount int64) {
	if amount <= 0 {
		return
	}
	var total int64
	if len(*l) > 0 {
		total = (*l)[len(*l)-1].after
	}
	*l = append(*l, logEntry{time: time, before: total, after: total + amount})
}

// Sync makes the log's sum equal that of a remote copy, plus the counter's amount. A
// state has no entries, so the log keeps its own. A surplus is removed from the oldest
// entries, and a shortfall is added at the time of the newest entry in either copy.
func (l *Log) Sync(c *Counter, remote State, now int64) {
	local := l.Read(c, now)
	surplus := local.Used - remote.Used - c.Amount
	l.add(max(remote.Expires, local.Expires)-c.Window, -surplus)
	for surplus > 0 {
		oldest := &(*l)[0]
		dropped := min(surplus, oldest.after-oldest.before)
		oldest.before += dropped
		surplus -= dropped
		if oldest.before == oldest.after {
			*l = (*l)[1:]
		}
	}
}

// Settle is [Counter.Settle] for a log that has just been read into s.
func (l *Log) Settle(c *Counter, s State, reserved ReservedCharge) {
	refund := reserved.Amount - c.Amount
	if refund <= 0 {
		l.Charge(s, min(-refund, MaxUsed-s.Used))
		return
	}
	// The running totals of all later entries change too, so they are appended again.
	chargedAt := reserved.Expires - c.Window
	first := sort.Search(len(*l), func(i int) bool { return (*l)[i].time >= chargedAt })
	later := (*l)[first:]
	*l = (*l)[:first]
	for _, entry := range later {
		amount := entry.after - entry.before
		if entry.time == chargedAt {
			amount, refund = max(amount-refund, 0), max(refund-amount, 0)
		}
		l.add(entry.time, amount)
	}
}
