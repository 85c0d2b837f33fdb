package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TopUp adds to a quota until its current period ends.
type TopUp struct {
	Rule   string     `json:"rule" doc:"The name of a daily or monthly quota"`
	Label  string     `json:"label,omitempty" doc:"One value of a quota with by. Without it, every value gets the amount."`
	Amount AmountText `json:"amount"`
}

// Quota validates the top-up, and returns its quota. The error is [Problems].
func (t *TopUp) Quota(plan *Plan, currency Currency) (*Rule, error) {
	var problems Problems
	amount, err := currency.ParseUnit(plan.CountsOf(t.Rule), t.Amount)
	problems.Add("amount", err)
	quota, err := plan.Quota(t.Rule, amount)
	problems.Add("", err)
	if err == nil {
		problems.Add("label", quota.CheckLabel(t.Label))
	}
	return quota, problems.Err()
}

// Quota returns the named quota, if it can be topped up by the amount.
func (p *Plan) Quota(name string, amount int64) (*Rule, error) {
	var problems Problems
	rule := p.Rule(strings.TrimSpace(name))
	if rule == nil || !rule.IsQuota() {
		problems.Add("rule", fmt.Errorf("the plan %q has no daily or monthly quota named %.80q", p.Name, name))
	}
	problems.Add("amount", checkAmount(amount))
	if amount == 0 {
		problems.Add("amount", errors.New("must be at least 1"))
	}
	return rule, problems.Err()
}

// TopUpEffect is what a top-up does to an account's quota.
type TopUpEffect struct {
	// Before and After are the quota under the account's overrides, without and with the top-up.
	Before, After Rule
	EndsAt        time.Time
	// OverrideEndsAt is when an override next changes the same limit, if that is before EndsAt.
	OverrideEndsAt time.Time
}

// NewTopUpEffect adds a top-up to an account's active overrides of a plan's quota.
func NewTopUpEffect(quota *Rule, active []Override, topUp Override) TopUpEffect {
	effect := TopUpEffect{
		Before: quota.withOverrides(active), After: quota.withOverrides(append(slices.Clone(active), topUp)), EndsAt: topUp.Expiry(),
	}
	for _, override := range active {
		isOtherValue := topUp.Label != "" && override.Label != "" && override.Label != topUp.Label
		if !strings.EqualFold(override.Rule, quota.Name) || isOtherValue || override.ExpiresAt == "" {
			continue
		}
		if end := override.Expiry(); end.Before(effect.EndsAt) {
			effect.OverrideEndsAt = earlierDeadline(effect.OverrideEndsAt, end)
		}
	}
	return effect
}
