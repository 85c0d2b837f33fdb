package model

import "time"

// Scope is whose usage is meant: a key's, an account's, that of a plan's
// subjects without an account, or with no field set, everyone's.
type Scope struct {
	AccountID int64
	KeyID     int64
	Plan      string // folded
}

// Tally sums up decisions. Cost is that of the allowed ones.
type Tally struct {
	Allowed int64 `json:"allowed"`
	Refused int64 `json:"refused"`
	Cost    int64 `json:"cost"`
}

// Total returns the number of decisions.
func (t Tally) Total() int64 {
	return t.Allowed + t.Refused
}

// RefusalRate returns the share of decisions that were 429s, from 0 to 1.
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

// AddCost adds two sums of cost.
func AddCost(a, b int64) int64 {
	return min(a+b, MaxCost)
}

// Point is the tally of one step of a series.
type Point struct {
	Start time.Time `json:"start"`
	Tally
}

// Period is a stretch of time that includes Start but not End.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Contains reports whether t falls in the period.
func (p Period) Contains(t time.Time) bool {
	return !t.Before(p.Start) && t.Before(p.End)
}

// BillingTotal is an account's tally for one billing period.
type BillingTotal struct {
	Period
	Tally
}

// How long the finer grains of usage are kept. That of days is a setting.
const (
	MinuteRetention = 25 * time.Hour
	HourRetention   = 35 * day
)

// RuleRefusals is how many 429s one rule caused.
type RuleRefusals struct {
	Rule    string `json:"rule"`
	Refused int64  `json:"refused"`
}
