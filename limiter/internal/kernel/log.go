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
