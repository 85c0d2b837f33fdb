package model

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

const day = 24 * time.Hour

// DurationUnit is a unit of time with its accepted spellings.
type DurationUnit struct {
	length    time.Duration
	spellings []string // The symbol comes first, and the singular name second.
}

// Name returns the unit's name in the singular.
func (u DurationUnit) Name() string {
	return u.spellings[1]
}

// durationUnits is ordered from the largest unit to the smallest.
var durationUnits = []DurationUnit{
	{7 * day, []string{"w", "week", "weeks", "wk", "weekly"}},
	{day, []string{"d", "day", "days"}},
	{time.Hour, []string{"h", "hour", "hours", "hr", "hrs", "hourly"}},
	{time.Minute, []string{"m", "minute", "minutes", "min", "mins"}},
	{time.Second, []string{"s", "second", "seconds", "sec", "secs"}},
	{time.Millisecond, []string{"ms", "millisecond", "milliseconds"}},
}

var (
	durationTerm       = regexp.MustCompile(`^(\d{1,12}(?:\.\d{1,6})?)?\s*([A-Za-z]+)\s*`)
	errInvalidDuration = errors.New(`must be a number with a unit, such as "30s", "5 minutes", "24h" or "7d"`)
)

// ParseDuration reads "90s", "1h30m", "1.5 hours" or "minute".
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return 0, nil
	}
	total := new(big.Rat)
	for first := true; first || text != ""; first = false {
		term := durationTerm.FindStringSubmatch(text)
		if term == nil || (term[1] == "" && !first) {
			return 0, errInvalidDuration
		}
		if term[2] == "M" {
			return 0, errors.New(`"M" could be minutes or months; write "m" or "month"`)
		}
		unit := slices.IndexFunc(durationUnits, func(u DurationUnit) bool { return slices.Contains(u.spellings, Fold(term[2])) })
		if unit < 0 {
			return 0, errInvalidDuration
		}
		count := big.NewRat(1, 1)
		if term[1] != "" {
			count.SetString(term[1])
		}
		total.Add(total, count.Mul(count, big.NewRat(durationUnits[unit].length.Milliseconds(), 1)))
		text = text[len(term[0]):]
	}
	switch {
	case !total.IsInt():
		return 0, errors.New("must be a whole number of milliseconds")
	case total.Num().Cmp(big.NewInt(limiter.MaxWindow.Milliseconds())) > 0:
		return 0, errors.New("must be at most 366 days")
	}
	return time.Duration(total.Num().Int64()) * time.Millisecond, nil
}

// InLargestUnit expresses a duration in the largest unit that divides it. It returns
// 24 hours rather than 1 day, which would read as a calendar day.
func InLargestUnit(d time.Duration) (count int64, unit DurationUnit) {
	for _, unit = range durationUnits[1:] {
		if d%unit.length == 0 && (unit.length != day || d > day) {
			break
		}
	}
	return int64(d / unit.length), unit
}

// FormatDuration writes a duration as a config file would: "90s", "7d".
func FormatDuration(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	count, unit := InLargestUnit(d)
	return fmt.Sprintf("%d%s", count, unit.spellings[0])
}

// Window is a rule's window: a duration, or the calendar's "day" or "month".
type Window string

// Parse returns either the window's length or its calendar period.
func (w Window) Parse() (time.Duration, limiter.Period, error) {
	text := strings.TrimSpace(string(w))
	for _, prefix := range []string{"per ", "every ", "a ", "an ", "/"} {
		if strings.HasPrefix(Fold(text), prefix) {
			text = strings.TrimSpace(text[len(prefix):])
		}
	}
	switch Fold(text) {
	case "":
		return 0, "", errors.New(`is required: a duration such as "1m", or "day" or "month"`)
	case "day", "daily":
		return 0, limiter.Day, nil
	case "month", "monthly", "1 month", "1month", "1mo":
		return 0, limiter.Month, nil
	}
	length, err := ParseDuration(text)
	if errors.Is(err, errInvalidDuration) {
		err = fmt.Errorf(`%w, or the calendar's "day" or "month"`, err)
	}
	return length, "", err
}
