package kernel

import "sort"

// Log is a sliding log, oldest entry first.
type Log []LogEntry

// LogEntry is one charge. It holds running totals instead of an amount, so the
// sum of any stretch of the log is one subtraction.
type LogEntry struct {
	Time          int64
	Before, After int64
}

// Read drops the entries that have left the window and sums up the rest. Like
// [Counter.Advance] it pulls back entries from more than a window ahead.
func (l *Log) Read(c *Counter, now int64) State {
	entries := *l
	entries = entries[sort.Search(len(entries), func(i int) bool { return entries[i].Time > now-c.Window }):]
	if len(entries) == 0 {
		*l = (*l)[:0]
		return State{Stamp: now}
	}

	newest := entries[len(entries)-1]
	used := newest.After - entries[0].Before
	if newest.Time > now+c.Window {
		newest = LogEntry{Time: now, After: used}
		entries = append(entries[:0], newest)
	}
	*l = entries

	state := State{Expires: newest.Time + c.Window, Stamp: max(newest.Time, now), Used: used}
	if excess := min(used+c.Need()-c.Capacity, used); excess > 0 {
		enough := entries[0].Before + excess
		last := sort.Search(len(entries), func(i int) bool { return entries[i].After >= enough })
		state.Extra = entries[last].Time + c.Window
	}
	return state
}

// Append records a charge.
func (l *Log) Append(time, amount int64) {
	var total int64
	if len(*l) > 0 {
		total = (*l)[len(*l)-1].After
	}
	*l = append(*l, LogEntry{Time: time, Before: total, After: total + amount})
}

// Adopt brings the log's sum to that of another copy, plus the counter's amount. A
// state does not tell when entries were made, so the log keeps its own: a surplus
// goes from the oldest, and what it lacks counts as the copy's newest.
func (l *Log) Adopt(c *Counter, theirs State, now int64) {
	ours := l.Read(c, now)
	surplus := ours.Used - theirs.Used - c.Amount
	if surplus < 0 {
		l.Append(max(theirs.Expires, ours.Expires)-c.Window, -surplus)
		return
	}
	for surplus > 0 {
		oldest := &(*l)[0]
		dropped := min(surplus, oldest.After-oldest.Before)
		if oldest.Before, surplus = oldest.Before+dropped, surplus-dropped; oldest.Before == oldest.After {
			*l = (*l)[1:]
		}
	}
}

// Settle is [Counter.Settle] for a log that has just been read into s.
func (l *Log) Settle(c *Counter, s State, charged Charged) {
	refund := charged.Amount - c.Amount
	if refund <= 0 {
		if excess := min(-refund, MaxUsed-s.Used); excess > 0 {
			l.Append(s.Stamp, excess)
		}
		return
	}
	// The totals of every later entry change too, so those are appended afresh.
	time := charged.Expires - c.Window
	first := sort.Search(len(*l), func(i int) bool { return (*l)[i].Time >= time })
	later := (*l)[first:]
	*l = (*l)[:first]
	for _, entry := range later {
		amount := entry.After - entry.Before
		if entry.Time == time {
			amount, refund = max(amount-refund, 0), max(refund-amount, 0)
		}
		if amount > 0 {
			l.Append(entry.Time, amount)
		}
	}
}
