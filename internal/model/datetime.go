package model

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines without zone files
)

// DateTime is a date or a timestamp as people write it. One without an offset is
// in its account's time zone.
type DateTime string

var (
	dateTimeLayouts = layoutsOf(
		[]string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2 January 2006", "2 Jan 2006", "January 2, 2006", "Jan 2, 2006"},
		[]string{"", " 15:04", " 15:04:05"},
		[]string{"", "Z07:00", " Z07:00", "Z0700", " Z0700", "Z07"},
	)
	isoSeparator = regexp.MustCompile(`(\d)T(\d)`)
	slashedDate  = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d+`)
)

func layoutsOf(dates, clocks, offsets []string) (layouts []string) {
	for _, date := range dates {
		for _, clock := range clocks {
			for _, offset := range offsets {
				layouts = append(layouts, date+clock+offset)
			}
		}
	}
	return layouts
}

// DateTimeOf writes an instant as a Moment.
func DateTimeOf(t time.Time) DateTime {
	return DateTime(t.UTC().Format(time.RFC3339))
}

// In returns the instant, to the second. An empty Moment is the zero time.
func (m DateTime) In(zone *time.Location) (time.Time, error) {
	text := strings.ToUpper(strings.TrimSpace(string(m)))
	if text == "" {
		return time.Time{}, nil
	}
	text = strings.Replace(isoSeparator.ReplaceAllString(text, "$1 $2"), " UTC", "Z", 1)
	for _, layout := range dateTimeLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && t.Year() >= 1970 && t.Year() < 9999 {
			return t.Truncate(time.Second), nil
		}
	}
	if slashedDate.MatchString(text) {
		return time.Time{}, errors.New("could have the day or the month first; write the year first, as in 2026-01-31")
	}
	return time.Time{}, errors.New("must be a real date or timestamp, such as 2026-01-31 or 2026-01-31T14:30:00Z")
}

// zones lets all accounts in a time zone share one copy of its rules.
var zones sync.Map

// LoadZone returns an IANA time zone, whatever the case of its name.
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
