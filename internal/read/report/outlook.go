package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// Outlook says how long one counter of a quota or budget, or the prepaid balance, will last.
type Outlook struct {
	// IsBalance is true for the prepaid balance. Meter is then zero, and Forecast has only RunsOutAt.
	IsBalance bool
	Meter     Meter
	IsUsedUp  bool
	// IsLow is true if little is left, whatever the forecast.
	IsLow bool
	// Forecast is zero unless HasForecast is set.
	Forecast
	HasForecast bool
}

// Outlooks returns the outlook of each quota, budget and balance, the most urgent first.
func (a *Activity) Outlooks() (outlooks []Outlook) {
	if balance, isKnown := a.balanceOutlook(); isKnown {
		outlooks = append(outlooks, balance)
	}
	for _, meter := range a.Meters.Rules {
		for _, counter := range meter.Counters() {
			// A limit of 0 on some requests only means that the plan does not offer them. A limit of 0 on all requests
			// blocks like a quota that is used up.
			rule := &counter.Rule
			if counter.Standing != nil && ((rule.IsQuota() && rule.Limit > 0) || (rule.Limit == 0 && coversAll(rule))) {
				outlooks = append(outlooks, a.OutlookOf(counter, a.Now))
			}
		}
	}
	slices.SortStableFunc(outlooks, func(x, y Outlook) int {
		return cmp.Or(cmp.Compare(x.urgency(), y.urgency()), compareEquallyUrgent(&x, &y))
	})
	return outlooks
}

// OutlookOf returns the outlook of one of the subject's counters. It has no forecast that would reach past a
// scheduled change of plan.
func (s Subject) OutlookOf(counter Meter, now time.Time) Outlook {
	o := Outlook{Meter: counter, IsUsedUp: counter.IsUsedUp()}
	o.IsLow = counter.NearLimit() && !counter.Rule.IsUncapped()
	if f, known := counter.Forecast(now); known && !s.ChangesPlanBefore(cmp.Or(f.RunsOutAt, counter.Period(now).End)) {
		o.Forecast, o.HasForecast = f, true
	}
	return o
}

// BlockingRateLimit returns the counter of a rate limit that currently refuses all of the subject's requests. It
// ignores windows of up to a minute, which reset too quickly for a page to show.
func (a *Activity) BlockingRateLimit() (_ Meter, found bool) {
	for _, m := range a.Meters.Rules {
		coversSubject := coversAll(&m.Rule) && (m.Rule.Per == limiter.PerAccount || a.Key() != nil)
		if coversSubject && !m.Rule.IsQuota() && !hasShortWindow(&m.Rule) && m.IsUsedUp() && m.Rule.Limit > 0 {
			return m, true
		}
	}
	return Meter{}, false
}

// ChangesPlanBefore reports whether the account is scheduled to move to another plan before a time.
func (s Subject) ChangesPlanBefore(t time.Time) bool {
	next := s.Account().NextPlan
	return next != nil && next.Time().Before(t)
}

// balanceOutlook returns the outlook of a prepaid balance. A key's holder learns only that the balance is used up, or
// was too low for a request.
func (a *Activity) balanceOutlook() (_ Outlook, isKnown bool) {
	o := Outlook{IsBalance: true, IsUsedUp: a.OutOfCredit, IsLow: a.CreditFellShort}
	if o.IsUsedUp || o.IsLow {
		return o, true
	}
	if !a.Plan().Prepaid || a.Spending == nil {
		return o, false
	}
	balance, pace := a.Spending.Balance, a.Spending.Pace
	o.IsLow, o.HasForecast = balance.IsLow(), pace.Spend > 0
	const furthestDays = 365
	if o.HasForecast && pace.Days(balance.Balance) <= furthestDays {
		o.RunsOutAt = a.Now.Add(time.Duration(pace.Days(balance.Balance) * float64(day)))
	}
	if a.ChangesPlanBefore(cmp.Or(o.RunsOutAt, a.Now.Add(furthestDays*day))) {
		o.Forecast, o.HasForecast = Forecast{}, false
	}
	return o, true
}

// urgency orders outlooks, from the most urgent.
type urgency int

const (
	noCredit urgency = iota
	allBlocked
	partlyBlocked
	lowWithoutForecast
	runningOut
	drawingOnBalance
	inOverage
	lasting
)

func (o *Outlook) urgency() urgency {
	switch {
	case o.IsUsedUp && o.IsBalance:
		return noCredit
	case o.IsUsedUp && coversAll(&o.Meter.Rule):
		return allBlocked
	case o.IsUsedUp:
		return partlyBlocked
	case o.IsLow && !o.HasForecast:
		return lowWithoutForecast
	case !o.RunsOutAt.IsZero():
		return runningOut
	case o.IsBalance:
		return drawingOnBalance
	case o.Meter.Overage() > 0 || !o.OverageAt.IsZero():
		return inOverage
	}
	return lasting
}

func compareEquallyUrgent(x, y *Outlook) int {
	switch {
	case !x.RunsOutAt.IsZero():
		return x.RunsOutAt.Compare(y.RunsOutAt)
	case x.IsBalance || y.IsBalance:
		return 0
	case x.IsUsedUp: // Requests pass again only once the last of them has reset.
		return cmp.Compare(y.Meter.Standing.ResetAfter, x.Meter.Standing.ResetAfter)
	}
	return cmp.Compare(y.expectedShare(), x.expectedShare())
}

// expectedShare is how much of its allowance a counter is expected to have used when it resets.
func (o *Outlook) expectedShare() float64 {
	return float64(max(o.Used, o.Meter.Standing.Used)) / float64(max(o.Meter.Allowance(), 1))
}
