package wire

import (
	"strconv"
	"time"
)

const day = 24 * time.Hour

// waitUnits is ordered from the largest unit to the smallest.
var waitUnits = [...]struct {
	length time.Duration
	name   string
}{{day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}

// FormatWait formats a duration in words. Below three days it rounds up to the two largest units, as in
// "41 seconds" or "3 hours 20 minutes". Otherwise it rounds to the nearest day: "about 5 days".
func FormatWait(d time.Duration) string {
	return string(appendWait(nil, d))
}

func appendWait(b []byte, d time.Duration) []byte {
	if d >= 3*day {
		if d%day != 0 {
			b = append(b, "about "...)
		}
		return appendCount(b, int64(d.Round(day)/day), "day")
	}
	precision := time.Second
	switch {
	case d <= 0:
		return appendCount(b, 0, "second")
	case d >= day:
		precision = time.Hour
	case d >= time.Hour:
		precision = time.Minute
	}
	rest := (d + precision - 1).Truncate(precision)
	for _, unit := range waitUnits {
		if rest < unit.length {
			continue
		}
		b = appendCount(b, int64(rest/unit.length), unit.name)
		rest %= unit.length
		if rest > 0 {
			b = append(b, ' ')
		}
	}
	return b
}

func appendCount(b []byte, count int64, noun string) []byte {
	b = append(append(strconv.AppendInt(b, count, 10), ' '), noun...)
	if count != 1 {
		b = append(b, 's')
	}
	return b
}
