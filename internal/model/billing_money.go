package model

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// LineBalance is what became of an account's balance in a period, in millionths of the currency.
type LineBalance struct {
	Credited int64 `json:"credited" required:"false" doc:"The sum of the period's credits and corrections; present if the account has any"`
	Drawn    int64 `json:"drawn" required:"false" doc:"The part of spend that was paid from the balance"`
	Balance  int64 `json:"balance" required:"false" doc:"The balance at the end of the period, or so far"`
}

// FormerOverrides are the overrides that an account had until they were changed.
type FormerOverrides struct {
	Until     time.Time
	Overrides []Override
}

// MoneySources holds what a line's spend, balance and overage are made from. Its lists are oldest first, and
// go back to the start of the earliest period.
type MoneySources struct {
	Currency Currency
	// Versions holds the versions of every plan, by its folded name.
	Versions        map[string][]PlanVersion
	FormerOverrides []FormerOverrides
	// Periods are the account's recorded periods, up to the running one.
	Periods RecordedPeriods
	// Credits are in no order. One entry may sum all credits from before the earliest period.
	Credits []Credit
	// Spent is the total drawn from the balance at the time when the meter was read.
	Spent int64
}

// addMoney adds the spend, overage and balance. It uses the plans and overrides as they were during the
// period, so that a later change does not alter the line.
func (s *LineSources) addMoney(line *BillingLine, now time.Time) {
	wasPrepaid := false
	for _, span := range line.Plans {
		for plan, lastMoment := range s.Money.versionsDuring(span, now) {
			wasPrepaid = wasPrepaid || plan.Prepaid
			if plan.IsPriced() {
				line.Spend, line.Currency = new(line.Units[limiter.UnitSpend]), s.Money.Currency
			}
			for _, rule := range plan.Enforced().RulesFor(s.overridesAt(lastMoment), nil) {
				line.setOverage(plan, &rule)
			}
		}
	}
	if s.Account.HasCredits {
		s.addBalance(line, wasPrepaid, now)
	}
}

// addBalance works back from the current balance to the balance at the end of the line's period.
func (s *LineSources) addBalance(line *BillingLine, wasPrepaid bool, now time.Time) {
	later := Period{Start: line.End, End: Later(line.End, now).Add(limiter.MaxWindow)}
	isPrepaid := cmp.Or(s.Plans[Fold(s.Account.Plan)], &Plan{}).Prepaid
	balance := LineBalance{Drawn: max(s.drawnIn(line.Period, wasPrepaid), 0), Balance: s.drawnIn(later, isPrepaid) - s.Money.Spent}
	for _, credit := range s.Money.Credits {
		if line.Contains(credit.CreatedAt) {
			balance.Credited += credit.Amount
		}
		if credit.CreatedAt.Before(line.End) {
			balance.Balance += credit.Amount
		}
	}
	line.LineBalance, line.Currency = &balance, s.Money.Currency
}

// setOverage applies a rule to the line's quota of that name. Of several versions, the last that has the quota decides.
func (line *BillingLine) setOverage(plan *Plan, rule *Rule) {
	i := slices.IndexFunc(line.Quotas, func(q QuotaTotal) bool { return Fold(q.Rule) == Fold(rule.Name) && q.isOf(plan, rule) })
	if i < 0 || !rule.isMonthly() {
		return
	}
	quota := &line.Quotas[i]
	quota.Included, quota.Overage = rule.Included, nil
	if rule.Included != nil {
		quota.Limit, quota.Overage = rule.Limit, new(max(quota.Used-*rule.Included, 0))
	}
}

// drawnIn returns what was paid from the balance within some periods. Without a reliable meter, it assumes
// that a prepaid plan drew all of history's spend, up to the total ever drawn, and any other plan nothing.
func (s *LineSources) drawnIn(within Period, wasPrepaid bool) int64 {
	var (
		history MeteredUsage
		spend   int64
	)
	for _, period := range s.Money.Periods {
		if within.Contains(period.Start) {
			history.Confirmed += period.Metered.Confirmed
			history.Corrections += period.Metered.Corrections
			spend = AddCost(spend, period.Units[limiter.UnitSpend])
		}
	}
	switch meter := s.meterIn(within); {
	case s.MeterWasRead && !history.isMissingFrom(&meter):
		return meter.Drawn
	case wasPrepaid:
		return min(spend, s.Money.Spent)
	}
	return 0
}

// versionsDuring yields each version that applied during a span, oldest first, with its last moment in that span.
func (m *MoneySources) versionsDuring(span PlanSpan, now time.Time) iter.Seq2[*Plan, time.Time] {
	return func(yield func(*Plan, time.Time) bool) {
		versions, spanEnd := m.Versions[Fold(span.Plan)], Earlier(span.To.Add(-time.Nanosecond), now)
		for i := range versions {
			lastMoment := spanEnd
			if i+1 < len(versions) {
				lastMoment = Earlier(versions[i+1].SavedAt.Add(-time.Nanosecond), spanEnd)
			}
			if !lastMoment.Before(span.From) && !yield(&versions[i].Plan, lastMoment) {
				return
			}
			if lastMoment.Equal(spanEnd) {
				return
			}
		}
	}
}

func (s *LineSources) overridesAt(at time.Time) []Override {
	overrides := s.Account.Overrides
	if i := slices.IndexFunc(s.Money.FormerOverrides, func(f FormerOverrides) bool { return f.Until.After(at) }); i >= 0 {
		overrides = s.Money.FormerOverrides[i].Overrides
	}
	active, _ := ActiveOverrides(overrides, at)
	return active
}
