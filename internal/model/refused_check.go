package model

import (
	"time"
)

// RefusedCheck is one 429.
type RefusedCheck struct {
	At         time.Time     `json:"at"`
	KeyID      int64         `json:"-"`
	Key        string        `json:"key,omitempty"`
	Route      string        `json:"route,omitempty" doc:"Without its query"`
	Rule       string        `json:"rule"`
	RetryAfter int64         `json:"retry_after_ms,omitempty" doc:"Absent if waiting could not help"`
	Exceeded   *ExceededRule `json:"exceeded,omitempty" doc:"The rule as it was. Absent if the first release recorded the refusal."`
	// Amounts is nil unless enough was recorded to try the check again.
	Amounts *CheckAmounts `json:"-"`
}

// ExceededRule is a rule as it was when it refused a check, overrides included.
type ExceededRule struct {
	Limit       int64  `json:"limit" doc:"The most that could pass at once"`
	Description string `json:"description" example:"20 requests a month per account"`
	Needed      int64  `json:"needed" doc:"How much of the limit the check asked for"`
}

// CheckAmounts is what a check asked for. Without a Cost, the plan prices its route.
type CheckAmounts struct {
	Cost  *int64           `json:"cost,omitempty"`
	Units map[string]int64 `json:"units,omitempty"`
}

// RefusalSample is the latest of the refusals that a row of usage sums.
type RefusalSample struct {
	At         time.Time
	Route      string
	RetryAfter time.Duration
	// Limit is the rule's at the time, and Capacity the most that it let pass at
	// once, of which the check Needed so much.
	Limit, Capacity, Needed int64
	// Cost and Units are the check's. Without CostGiven, the plan priced it.
	Cost      int64
	Units     map[string]int64
	CostGiven bool
	// Partial says that the route or the units were too long to keep whole.
	Partial bool
}
