package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	dateLayouts     = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 January 2006", "2 Jan 2006", "January 2, 2006", "Jan 2, 2006"}
	dateTimeLayouts = combineLayouts(
		dateLayouts,
		[]string{"", " 15:04", " 15:04:05"},
		[]string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07"},
	)
	isoSeparator      = regexp.MustCompile(`(\d)T(\d)`)
	offsetWithoutSign = regexp.MustCompile(`:\d\d(\.\d+)? \d\d(:?\d\d)?$`)
	ambiguousDate     = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d+`)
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

// In returns the instant, truncated to the second. A date gives the first instant of that day, even if the
// clocks skip midnight. An empty DateTime gives the zero time.
func (d DateTime) In(zone *time.Location) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(string(d)))
	if text == "" {
		return time.Time{}, nil
	}
	text = strings.Replace(isoSeparator.ReplaceAllString(text, "$1 $2"), " UTC", "Z", 1)
	for _, layout := range dateTimeLayouts {
		t, err := time.ParseInLocation(layout, text, zone)
		if err != nil || t.Year() < 1970 || t.Year() >= 9999 {
			continue
		}
		if slices.Contains(dateLayouts, layout) {
			noon := t.Add(day / 2) // If midnight is skipped, t may be on the day before.
			return DayAt(limiter.Calendar{Location: zone}, noon).Start, nil
		}
		return t.Truncate(time.Second), nil
	}
	if ambiguousDate.MatchString(text) {
		return time.Time{}, errors.New("could have the day or the month first; write the year first, as in 2026-01-31")
	}
	if offsetWithoutSign.MatchString(text) {
		return time.Time{}, errors.New("has an offset without its sign; in a URL, write + as %2B")
	}
	return time.Time{}, errors.New("must be a valid date or timestamp, such as 2026-01-31 or 2026-01-31T14:30:00Z")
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
