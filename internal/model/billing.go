package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// BillingLine is what an account used in one of its billing periods.
type BillingLine struct {
	Account     string `json:"account"`
	DisplayName string `json:"display_name,omitempty"`
	Plan        string `json:"plan" doc:"The account's current plan, which may differ from its plan during the period"`
	TimeZone    string `json:"time_zone"`
	BillingTotal
	Quotas []QuotaTotal `json:"quotas"`
}

// BilledPeriod is a recorded billing period. TimeZone is set only if the account changed zones.
type BilledPeriod struct {
	BillingTotal
	TimeZone string
}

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
func (c BillingChoice) Select(account *Account, recorded []BilledPeriod, now time.Time) (selected []BilledPeriod) {
	calendar := account.Calendar()
	at := func(t time.Time) BilledPeriod { return periodAt(t, calendar, recorded) }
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
	return slices.DeleteFunc(selected, func(p BilledPeriod) bool {
		return p.Tally == Tally{} && (p.Start.After(now) || !p.End.After(account.CreatedAt))
	})
}

// periodAt returns the recorded period that contains t. If there is none, it returns the calendar's
// period, trimmed so that it overlaps no recorded one.
func periodAt(t time.Time, calendar limiter.Calendar, recorded []BilledPeriod) (empty BilledPeriod) {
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
	empty.Period = Period{Start: start.UTC(), End: end.UTC()}
	return empty
}

// QuotaTotal is what was used of a monthly quota in one period.
type QuotaTotal struct {
	Rule  string      `json:"rule"`
	Per   limiter.Per `json:"per" enum:"account,key"`
	Limit int64       `json:"limit" doc:"The limit including overrides and top-ups; for a quota per key, the limit of each key"`
	Used  int64       `json:"used" doc:"The amount used; for a quota per key, the sum over all keys"`
}

// CountedQuota is a quota's recorded total, with the end of its period.
type CountedQuota struct {
	QuotaTotal
	End time.Time
	// Shadow is true if the quota was a shadow rule when it was last charged.
	Shadow bool
}

// QuotaTotals returns an account's monthly quotas in a period, sorted by name. It includes the quotas
// that were counted in the period and the plan's other monthly quotas, but no shadow rules. The counted
// quotas must be ordered by their last use.
func QuotaTotals(account *Account, plan *Plan, period Period, counted []CountedQuota, now time.Time) []QuotaTotal {
	byName, shadows := map[string]QuotaTotal{}, map[string]bool{}
	for _, quota := range counted {
		if quota.End.After(period.Start) && !quota.End.After(period.End) {
			// After a change of billing anchor, the periods of different keys can end at different times.
			if earlier := byName[quota.Rule]; earlier.Per == quota.Per {
				quota.Used += earlier.Used
			}
			byName[quota.Rule], shadows[quota.Rule] = quota.QuotaTotal, quota.Shadow
		}
	}
	isCurrent := period.Contains(now)
	overrides, _ := ActiveOverrides(account.Overrides, now)
	if !isCurrent { // Temporary overrides that are active now did not apply to another period.
		overrides = slices.DeleteFunc(overrides, func(o Override) bool { return o.ExpiresAt != "" })
	}
	for _, rule := range plan.RulesFor(overrides, nil) {
		total, wasCounted := byName[Fold(rule.Name)]
		switch {
		case rule.Window != Window(limiter.Month) || (rule.Per != limiter.PerAccount && rule.Per != limiter.PerKey):
			continue
		case !wasCounted || (isCurrent && total.Per != rule.Per):
			total = QuotaTotal{Per: rule.Per, Limit: rule.Limit}
		case isCurrent:
			total.Limit = rule.Limit
		}
		if isCurrent || !wasCounted {
			shadows[Fold(rule.Name)] = rule.InShadow()
		}
		total.Rule = rule.Name
		byName[Fold(rule.Name)] = total
	}
	maps.DeleteFunc(byName, func(name string, _ QuotaTotal) bool { return shadows[name] })
	totals := slices.AppendSeq([]QuotaTotal{}, maps.Values(byName))
	slices.SortFunc(totals, func(a, b QuotaTotal) int { return strings.Compare(Fold(a.Rule), Fold(b.Rule)) })
	return totals
}
