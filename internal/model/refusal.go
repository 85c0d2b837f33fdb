package model

import (
	"net/netip"
	"time"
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
