package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// BillingLine is what an account used in one of its billing periods.
type BillingLine struct {
	Account     string `json:"account"`
	DisplayName string `json:"display_name,omitempty"`
	Plan        string `json:"plan" doc:"The one that it is on now"`
	TimeZone    string `json:"time_zone"`
	BillingTotal
	Quotas []QuotaTotal `json:"quotas"`
}

// BilledPeriod is a period on record. Its TimeZone is empty unless the account
// has since moved to another.
type BilledPeriod struct {
	BillingTotal
	TimeZone string
}

// BillingChoice picks billing periods, whose bounds differ between accounts:
// [CurrentPeriod], [PreviousPeriod], or those that start in a month, as in "2026-03".
type BillingChoice string

// The choices that are not a month.
const (
	CurrentPeriod  BillingChoice = "current"
	PreviousPeriod BillingChoice = "previous"
)

const monthLayout = "2006-01"

// MonthOf returns the choice of the month that a time shows.
func MonthOf(t time.Time) BillingChoice {
	return BillingChoice(t.Format(monthLayout))
}

// ParseBillingChoice reads a choice as people write it. The error is [Problems].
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

// SearchRange returns a stretch that holds the chosen periods and their neighbours.
func (c BillingChoice) SearchRange(now time.Time) Period {
	around, err := time.Parse(monthLayout, string(c))
	if err != nil {
		around = now
	}
	return Period{Start: around.Add(-70 * day), End: around.Add(70 * day)}
}

// Select returns an account's chosen periods, given those on record within
// [BillingChoice.SearchRange]. A period without usage is included if the account
// existed in it. After a change of anchor, a month may have two periods or none,
// but every period belongs to exactly one month.
func (c BillingChoice) Select(account *Account, recorded []BilledPeriod, now time.Time) (picked []BilledPeriod) {
	calendar := account.Calendar()
	at := func(t time.Time) BilledPeriod { return periodAt(t, calendar, recorded) }
	switch c {
	case CurrentPeriod:
		picked = append(picked, at(now))
	case PreviousPeriod:
		picked = append(picked, at(at(now).Start.Add(-time.Second)))
	default:
		month, _ := time.Parse(monthLayout, string(c))
		for period := at(month.Add(-day)); period.Start.Before(month.AddDate(0, 1, 1)); period = at(period.End) {
			zone, _ := LoadZone(cmp.Or(period.TimeZone, account.TimeZone))
			if MonthOf(period.Start.In(cmp.Or(zone, time.UTC))) == c {
				picked = append(picked, period)
			}
		}
	}
	return slices.DeleteFunc(picked, func(p BilledPeriod) bool {
		return p.Tally == Tally{} && (p.Start.After(now) || !p.End.After(account.CreatedAt))
	})
}

// periodAt returns the period on record, or else the calendar's, cut to fit between those.
func periodAt(t time.Time, calendar limiter.Calendar, recorded []BilledPeriod) (idle BilledPeriod) {
	start, end := calendar.Bounds(limiter.Month, t)
	for _, period := range recorded {
		switch {
		case period.Contains(t):
			return period
		case period.Start.After(t) && period.Start.Before(end):
			end = period.Start
		case !period.End.After(t) && period.End.After(start):
			start = period.End
		}
	}
	idle.Period = Period{Start: start.UTC(), End: end.UTC()}
	return idle
}
