package model

import "time"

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
