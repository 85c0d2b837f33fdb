package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// BillingChoice selects billing periods, whose bounds differ between accounts. It is [CurrentPeriod],
// [PreviousPeriod], or a month such as "2026-03" for the periods that start in it.
type BillingChoice string

// The choices that are relative to the current time.
const (
	CurrentPeriod  BillingChoice = "current"
	PreviousPeriod BillingChoice = "previous"
)

const monthLayout = "2006-01"

// MonthOf returns the choice for the month of t, in t's location.
func MonthOf(t time.Time) BillingChoice {
	return BillingChoice(t.Format(monthLayout))
}

// ParseBillingChoice parses "current", "previous" or a month. The error is [Problems].
func ParseBillingChoice(text string) (BillingChoice, error) {
	text = cmp.Or(Fold(strings.TrimSpace(text)), string(CurrentPeriod))
	if choice := BillingChoice(text); choice == CurrentPeriod || choice == PreviousPeriod {
		return choice, nil
	}
	for _, layout := range []string{"2006-1", "2006/1", "2006.1", "1-2006", "1/2006", "1.2006", "January 2006", "Jan 2006"} {
		if month, err := time.Parse(layout, text); err == nil && month.Year() >= 1970 {
			return MonthOf(month), nil
		}
	}
	return "", Invalid("period", "must be current, previous, or the month in which the periods start, such as 2026-03")
}

// SearchRange returns a time range that contains the chosen periods and the adjacent ones.
func (c BillingChoice) SearchRange(now time.Time) Period {
	around, err := time.Parse(monthLayout, string(c))
	if err != nil {
		around = now
	}
	return Period{Start: around.Add(-70 * day), End: around.Add(70 * day)}
}

// Select returns an account's chosen periods, given those recorded within [BillingChoice.SearchRange].
// A period without usage is included if the account existed during it. After a change of billing anchor
// a month may have two periods or none, but every period belongs to exactly one month.
func (c BillingChoice) Select(account *Account, recorded RecordedPeriods, now time.Time) (selected []BillingPeriod) {
	calendar := account.Calendar()
	at := func(t time.Time) BillingPeriod { return recorded.At(t, MonthAt(calendar, t)) }
	switch c {
	case CurrentPeriod:
		selected = append(selected, at(now))
	case PreviousPeriod:
		selected = append(selected, at(at(now).Start.Add(-time.Second)))
	default:
		month, _ := time.Parse(monthLayout, string(c))
		for period := at(month.Add(-day)); period.Start.Before(month.AddDate(0, 1, 1)); period = at(period.End) {
			zone, _ := LoadZone(cmp.Or(period.TimeZone, account.TimeZone))
			if MonthOf(period.Start.In(cmp.Or(zone, time.UTC))) == c {
				selected = append(selected, period)
			}
		}
	}
	return slices.DeleteFunc(selected, func(p BillingPeriod) bool {
		return p.Tally == Tally{} && (p.Start.After(now) || !p.End.After(account.CreatedAt))
	})
}
