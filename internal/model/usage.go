package model

import (
	"net/netip"
	"time"
)

// Scope selects whose usage is meant: a key, an account, or a plan's subjects without an account. The
// zero Scope selects everyone.
type Scope struct {
	AccountID int64
	KeyID     int64
	Plan      string // The name is folded; see Fold.
}

// Tally counts allowed and refused checks. Cost is the total cost of the allowed checks.
type Tally struct {
	Allowed int64 `json:"allowed"`
	Refused int64 `json:"refused"`
	Cost    int64 `json:"cost"`
}

// Total returns the number of checks.
func (t Tally) Total() int64 {
	return t.Allowed + t.Refused
}

// RefusalRate returns the fraction of checks that were refused, from 0 to 1.
func (t Tally) RefusalRate() float64 {
	return float64(t.Refused) / float64(max(t.Total(), 1))
}

// Add adds another tally.
func (t *Tally) Add(other Tally) {
	t.Allowed += other.Allowed
	t.Refused += other.Refused
	t.Cost = AddCost(t.Cost, other.Cost)
}

// MaxCost caps sums of cost, so that adding two never overflows.
const MaxCost = 4_000_000_000_000_000_000

// AddCost returns a+b, kept within [MaxCost] of 0. A refund can make a sum negative.
func AddCost(a, b int64) int64 {
	return max(min(a+b, MaxCost), -MaxCost)
}

// Point is the tally of one step of a series.
type Point struct {
	Start time.Time `json:"start"`
	Tally
	Units Units `json:"units,omitempty" db:"-" doc:"The total of each unit, as settled"`
}

// Period is a time range that includes Start but not End.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Length returns the time from Start to End.
func (p Period) Length() time.Duration {
	return p.End.Sub(p.Start)
}

// Contains reports whether t falls in the period.
func (p Period) Contains(t time.Time) bool {
	return !t.Before(p.Start) && t.Before(p.End)
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// BillingTotal is an account's tally for one billing period.
type BillingTotal struct {
	Period
	Tally
}

// The retention of per-minute and per-hour usage. The retention of daily usage is configurable.
const (
	MinuteRetention = 25 * time.Hour
	HourRetention   = 35 * day
)

// RuleRefusals is how many 429s one rule caused.
type RuleRefusals struct {
	Rule    string `json:"rule"`
	Refused int64  `json:"refused"`
}

// RefusedCheck is a recorded check that was refused with 429.
type RefusedCheck struct {
	At         time.Time     `json:"at"`
	KeyID      int64         `json:"-"`
	Key        string        `json:"key,omitempty"`
	Route      string        `json:"route,omitempty" doc:"The route without its query string"`
	User       string        `json:"user,omitempty" doc:"Only for a check without an account"`
	IP         netip.Addr    `json:"ip,omitzero" doc:"Only for a check without an account"`
	Rule       string        `json:"rule"`
	RetryAfter int64         `json:"retry_after_ms,omitempty" doc:"Milliseconds until a retry could succeed; absent if waiting could not help"`
	Exceeded   *ExceededRule `json:"exceeded,omitempty" doc:"The rule at the time of the refusal. Absent if version 0.1.0 recorded the refusal."`
	// Amounts is nil unless enough was recorded to try the check again.
	Amounts *CheckAmounts `json:"-"`
}

// ExceededRule is a rule as it was when it refused a check, overrides included.
type ExceededRule struct {
	Limit       int64  `json:"limit" doc:"The largest amount that the rule could allow at once"`
	Description string `json:"description" example:"20 requests a month per account"`
	Needed      int64  `json:"needed" doc:"The amount that the check needed"`
	Label       string `json:"label,omitempty" doc:"The value of the label that the rule counts by"`
	Measure
}

// CheckAmounts is what a check asked to charge. If Cost is nil, the plan's route costs apply.
type CheckAmounts struct {
	Cost  *int64           `json:"cost,omitempty"`
	Units map[string]int64 `json:"units,omitempty"`
	// Labels choose the check's rules and price. They include those of its key.
	Labels Labels `json:"labels,omitempty"`
}

// RefusalSample describes a refused check.
type RefusalSample struct {
	Route      string
	RetryAfter time.Duration
	// Limit is the rule's limit at the time, Capacity is the largest amount that the rule could allow at
	// once, and Needed is the amount that the check needed.
	Limit, Capacity, Needed int64
	// CostGiven is false if the check's cost came from the plan.
	CostGiven bool
	// Label is the value of the rule's By label that was refused, if any.
	Label string
}
