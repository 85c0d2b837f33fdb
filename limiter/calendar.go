package limiter

import (
	"cmp"
	"time"
)

// Period is the calendar window of a quota.
type Period string

// The periods.
const (
	Day   Period = "day"
	Month Period = "month"
)

func (p Period) maxLength() time.Duration {
	if p == Day {
		return 25 * time.Hour
	}
	return 31*24*time.Hour + time.Hour
}

// Calendar says when a subject's days and months begin. The zero Calendar has
// UTC days and months that start on the 1st.
//
// A counter keeps the end of its period while something is spent in it. So a change
// of calendar applies when the running period ends, or at once to a counter at 0.
type Calendar struct {
	// Location is the time zone. Nil means UTC.
	Location *time.Location
	// Anchor gives the day of the month and the time of day, in Location, at which each
	// month starts. If a month is too short for that day, its last day is used.
	Anchor time.Time
}

// Bounds returns the period that contains t: start ≤ t < end. If a clock change skips a
// period's start, the period begins right after the change. If the start occurs twice,
// the period begins at the first occurrence.
func (c Calendar) Bounds(period Period, t time.Time) (start, end time.Time) {
	c.Location = cmp.Or(c.Location, time.UTC)
	year, month, day := t.In(c.Location).Date()
	boundary := func(offset int) time.Time {
		if period == Day {
			return firstInstant(time.Date(year, month, day+offset, 0, 0, 0, 0, time.UTC), c.Location)
		}
		return firstInstant(c.monthStart(year, month+time.Month(offset)), c.Location)
	}

	start = boundary(0)
	if t.Before(start) {
		return boundary(-1), start
	}
	// Clocks that fall back across midnight show yesterday's date once more.
	end = boundary(1)
	if !t.Before(end) {
		return end, boundary(2)
	}
	return start, end
}

// monthStart returns the wall-clock time at which a month starts, written as a UTC time.
func (c Calendar) monthStart(year int, month time.Month) time.Time {
	if c.Anchor.IsZero() {
		return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	}
	anchor := c.Anchor.In(c.Location)
	hour, minute, second := anchor.Clock()
	lastDay := time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	return time.Date(year, month, min(anchor.Day(), lastDay), hour, minute, second, 0, time.UTC)
}

// firstInstant returns the first moment at which a location's clocks show wall or later.
// Around a clock change, time.Date does not guarantee which of two moments it returns.
func firstInstant(wall time.Time, location *time.Location) time.Time {
	from := wall.Add(-24 * time.Hour).In(location)
	for {
		_, offset := from.Zone()
		_, zoneEnd := from.ZoneBounds()
		instant := wall.Add(-time.Duration(offset) * time.Second).In(location)
		switch {
		case instant.Before(from):
			return from
		case !zoneEnd.After(from) || instant.Before(zoneEnd):
			return instant
		}
		from = zoneEnd
	}
}
