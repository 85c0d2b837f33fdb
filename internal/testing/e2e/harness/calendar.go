package harness

import (
	"fmt"
	"time"
)

// A real process runs on the real clock. These helpers choose settings that keep its counters from
// resetting during a test, whatever the time of the run.

// LongWindow returns a window of about a year whose end, aligned to the epoch,
// is more than an hour away.
func LongWindow() string {
	const day, margin = 24 * 60 * 60, 60 * 60
	for days := int64(366); ; days-- {
		if window := days * day; window-time.Now().Unix()%window > margin {
			return fmt.Sprintf("%dd", days)
		}
	}
}

// MiddayZone returns a time zone in which it is about noon.
func MiddayZone() string {
	return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) // these names invert the sign
}

// MidmonthAnchor returns a billing anchor whose month is about half over.
func MidmonthAnchor() string {
	return time.Now().AddDate(0, 0, -14).Format(time.DateOnly)
}
