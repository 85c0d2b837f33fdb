package model

import "time"

// Period is a time range that includes Start but not End.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Length returns the time from Start to End.
func (p Period) Length() time.Duration {
	return p.End.Sub(p.Start)
}

// Contains reports whether t falls in the period.
func (p Period) Contains(t time.Time) bool {
	return !t.Before(p.Start) && t.Before(p.End)
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// earlierDeadline is like [Earlier], but treats the zero time as no deadline.
func earlierDeadline(a, b time.Time) time.Time {
	switch {
	case a.IsZero():
		return b
	case b.IsZero():
		return a
	}
	return Earlier(a, b)
}

// deadlinePassed treats the zero time as no deadline.
func deadlinePassed(deadline, now time.Time) bool {
	return !deadline.IsZero() && !now.Before(deadline)
}
