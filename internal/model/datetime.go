package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The host may have no zone files.

	"github.com/quotaline/quotaline/limiter"
)

// DateTime is a date or timestamp in one of several common formats. Without a UTC offset, it is
// interpreted in the account's time zone.
type DateTime string

var (
	dateTimeLayouts = combineLayouts(
		[]string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 January 2006", "2 Jan 2006", "January 2, 2006", "Jan 2, 2006"},
		[]string{"", " 15:04", " 15:04:05"},
		[]string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07"},
	)
	isoSeparator  = regexp.MustCompile(`(\d)T(\d)`)
	ambiguousDate = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d+`)
)

func combineLayouts(dates, clocks, offsets []string) (layouts []string) {
	for _, date := range dates {
		for _, clock := range clocks {
			for _, offset := range offsets {
				layouts = append(layouts, date+clock+offset)
			}
		}
	}
	return layouts
}

// DateTimeOf formats t as RFC 3339 in UTC.
func DateTimeOf(t time.Time) DateTime {
	return DateTime(t.UTC().Format(time.RFC3339))
}

// In returns the instant, truncated to the second. An empty DateTime gives the zero time.
func (d DateTime) In(zone *time.Location) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(string(d)))
	if text == "" {
		return time.Time{}, nil
	}
	text = strings.Replace(isoSeparator.ReplaceAllString(text, "$1 $2"), " UTC", "Z", 1)
	for _, layout := range dateTimeLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && t.Year() >= 1970 && t.Year() < 9999 {
			return t.Truncate(time.Second), nil
		}
	}
	if ambiguousDate.MatchString(text) {
		return time.Time{}, errors.New("could have the day or the month first; write the year first, as in 2026-01-31")
	}
	return time.Time{}, errors.New("must be a valid date or timestamp, such as 2026-01-31 or 2026-01-31T14:30:00Z")
}

// StartIn is like [DateTime.In], but a date means the first instant of that day, even if the clocks skip midnight.
func (d DateTime) StartIn(zone *time.Location) (time.Time, error) {
	t, err := d.In(zone)
	if err != nil || t.IsZero() || strings.Contains(string(d), ":") {
		return t, err
	}
	date, _ := d.In(time.UTC)
	if _, offset := date.Zone(); offset != 0 {
		return t, nil
	}
	const noon = 12
	return DayAt(limiter.Calendar{Location: zone}, time.Date(date.Year(), date.Month(), date.Day(), noon, 0, 0, 0, zone)).Start, nil
}

// zones caches loaded zones, so that all accounts in a time zone share one copy of its rules.
var zones sync.Map

// LoadZone loads an IANA time zone. The name is case-insensitive.
func LoadZone(name string) (*time.Location, error) {
	folded := strings.ReplaceAll(Fold(strings.TrimSpace(name)), " ", "_")
	if zone, known := zones.Load(folded); known {
		return zone.(*time.Location), nil
	}
	if zoneName.MatchString(folded) && folded != "local" && folded != "localtime" {
		titled := wordStart.ReplaceAllStringFunc(folded, strings.ToUpper)
		for _, spelling := range []string{strings.TrimSpace(name), titled, strings.ToUpper(folded)} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				zones.Store(folded, zone)
				return zone, nil
			}
		}
	}
	return nil, fmt.Errorf(`%.80q is not a time zone; use an IANA name such as "Europe/Berlin" or "UTC"`, name)
}

var (
	zoneName  = regexp.MustCompile(`^[a-z0-9_+-]+(/[a-z0-9_+-]+){0,2}$`)
	wordStart = regexp.MustCompile(`(^|[/_-])[a-z]`)
)
