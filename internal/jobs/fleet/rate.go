package fleet

import "time"

// rateWindow is long enough to smooth a rate, and short enough to follow a change.
const rateWindow = 3 * time.Second

// rateMeter computes the recent rate of a growing total. The zero value is ready to use.
type rateMeter struct {
	readings []reading // oldest first
}

type reading struct {
	at    time.Time
	total int64
}

// perSecond records a reading. It returns the rate since the latest reading that is at least
// rateWindow old, or since the first reading if none is that old.
func (m *rateMeter) perSecond(now time.Time, total int64) float64 {
	if len(m.readings) == 0 || now.After(m.readings[len(m.readings)-1].at) {
		m.readings = append(m.readings, reading{now, total})
	}
	for len(m.readings) > 1 && now.Sub(m.readings[1].at) >= rateWindow {
		m.readings = m.readings[1:]
	}
	first := m.readings[0]
	if !now.After(first.at) {
		return 0
	}
	return float64(total-first.total) / now.Sub(first.at).Seconds()
}
