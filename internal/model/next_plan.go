package model

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// PeriodEnd is the time of a [NextPlan] that stands for the end of the running billing period.
const PeriodEnd DateTime = "period_end"

// NextPlan is a scheduled change of an account's plan.
type NextPlan struct {
	Plan string   `json:"plan"`
	At   DateTime `json:"at" doc:"A date in the account's time zone, a timestamp, or period_end for the end of the running billing period. Answers have the timestamp."`
}

// Time returns when a stored change takes effect.
func (n *NextPlan) Time() time.Time {
	at, _ := time.Parse(time.RFC3339, string(n.At))
	return at
}

// IsDue reports whether a stored change has taken effect by the given time. It is false for nil.
func (n *NextPlan) IsDue(now time.Time) bool {
	return n != nil && !now.Before(n.Time())
}

// IsAtPeriodEnd reports whether the time is written as [PeriodEnd]. It is false for nil.
func (n *NextPlan) IsAtPeriodEnd() bool {
	if n == nil {
		return false
	}
	at := n.At
	normalizeEnum(&at)
	return at == PeriodEnd
}

// String returns "" for nil.
func (n *NextPlan) String() string {
	if n == nil {
		return ""
	}
	return n.Plan + " at " + string(n.At)
}

// resolveNextPlan returns the change with its plan's exact name and a timestamp. The error is [Problems].
func (a *Account) resolveNextPlan(next NextPlan, plans map[string]PlanVersion, periods RecordedPeriods, now time.Time) (*NextPlan, error) {
	var problems Problems
	calendar := a.Calendar()
	at, err := next.At.In(calendar.Location)
	switch {
	case next.IsAtPeriodEnd():
		at = periods.At(now, MonthAt(calendar, now)).End
	case err != nil:
		problems.Add("at", fmt.Errorf("%w, or %s", err, PeriodEnd))
	case at.IsZero():
		problems.Add("at", fmt.Errorf("is required: a date, a timestamp or %s", PeriodEnd))
	}
	problems.Add("plan", CleanName(&next.Plan))
	plan, known := plans[Fold(next.Plan)]
	if !known {
		problems.Add("plan", NotFound(KindPlan, next.Plan))
	} else if strings.EqualFold(plan.Name, a.Plan) && at.After(now) {
		problems.Add("plan", errors.New("is the plan that the account is on; choose another, or clear the next plan"))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return &NextPlan{Plan: plan.Name, At: DateTimeOf(at)}, nil
}

// OnNextPlan returns the account as it is from the moment of its scheduled change, given that plan.
func (a Account) OnNextPlan(next *Plan) Account {
	a.Overrides = retainedOverrides(a.Overrides, next, true, a.NextPlan.Time())
	a.MovedFrom, a.Plan, a.NextPlan = a.Plan, next.Name, nil
	return a
}

// HasMadeMove reports whether the account got its plan by the scheduled change that a change describes.
func (a *Account) HasMadeMove(change *AccountChange) bool {
	next := change.NextPlan.Value
	return a.MovedFrom != "" && next != nil && strings.EqualFold(strings.TrimSpace(next.Plan), a.Plan) &&
		(!change.Plan.Present || strings.EqualFold(strings.TrimSpace(change.Plan.Value), a.MovedFrom))
}
