package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxOverrides = 128

// Override changes one rule for one account.
type Override struct {
	Rule      string   `json:"rule"`
	Label     string   `json:"label,omitempty" doc:"The one value that it is for, if the rule has by"`
	Limit     *int64   `json:"limit,omitempty" doc:"Replaces the rule's limit until the account changes plan. If a rule has several, the one that expires first applies."`
	Extra     *int64   `json:"extra,omitempty" doc:"An amount added to the rule's limit"`
	ExpiresAt DateTime `json:"expires_at,omitempty"`
	// Currency keeps an amount from being read as money on one plan and as a count on the next.
	Currency Currency `json:"currency,omitempty" readOnly:"true" doc:"Present if the amount is money, in millionths"`
	TopUp    bool     `json:"top_up,omitempty" doc:"True if the override was granted as a top-up. Applying a config file keeps top-ups unless it prunes."`
}

// OverrideInput is an [Override] whose amount may be money, if its rule counts spend.
type OverrideInput struct {
	Rule  string     `json:"rule"`
	Limit AmountText `json:"limit,omitempty" doc:"Replaces the rule's limit until the account changes plan. If a rule has several, the one that expires first applies."`
	Extra AmountText `json:"extra,omitempty" doc:"An amount added to the rule's limit"`
	Override
}

// OverrideInputs returns the input that resolves to the overrides of a plan.
func OverrideInputs(overrides []Override, plan *Plan) []OverrideInput {
	inputs := make([]OverrideInput, len(overrides))
	for i, o := range overrides {
		text := func(amount int64) AmountText { return plan.UnitText(plan.CountsOf(o.Rule), amount) }
		inputs[i] = OverrideInput{Rule: o.Rule, Limit: formatOptional(o.Limit, text), Extra: formatOptional(o.Extra, text), Override: o}
		inputs[i].Currency = ""
	}
	return inputs
}

// Expiry returns when a stored override ends, or the zero time.
func (o Override) Expiry() time.Time {
	expiry, _ := time.Parse(time.RFC3339, string(o.ExpiresAt))
	return expiry
}

// HasExpired reports whether a stored override has ended by the given time.
func (o Override) HasExpired(now time.Time) bool {
	return deadlinePassed(o.Expiry(), now)
}

// String identifies the override among an account's. It writes money as millionths; for text that people
// read, use [Override.Format].
func (o Override) String() string {
	return o.Format(&Plan{})
}

// Format writes an override of the plan as in "tokens (large) = 500 until 2026-03-01T00:00:00Z".
func (o Override) Format(plan *Plan) string {
	return o.FormatIn(plan.Measure(o.Rule, plan.Currency))
}

// FormatIn is like [Override.Format], given the measure of the override's rule.
func (o Override) FormatIn(measure Measure) string {
	text, operator := o.Rule, " + "
	if o.Label != "" {
		text += " (" + o.Label + ")"
	}
	if o.Limit != nil {
		operator = " = "
	}
	text += operator + measure.Format(o.amount())
	if o.ExpiresAt != "" {
		text += " until " + string(o.ExpiresAt)
	}
	if o.TopUp {
		text += " (top-up)"
	}
	return text
}

// ActiveOverrides returns the unexpired overrides, and the earliest time at which one of them expires.
func ActiveOverrides(overrides []Override, now time.Time) (active []Override, until time.Time) {
	for _, override := range overrides {
		expiry := override.Expiry()
		if deadlinePassed(expiry, now) {
			continue
		}
		active = append(active, override)
		until = earlierDeadline(until, expiry)
	}
	return active, until
}

func normalizeOverrides(input []OverrideInput, plan *Plan, currency Currency, zone *time.Location, now time.Time) ([]Override, error) {
	if len(input) > maxOverrides {
		return nil, Invalid("overrides", fmt.Sprintf("at most %d overrides are allowed", maxOverrides))
	}
	var (
		problems  Problems
		overrides []Override
	)
	for i := range input {
		override, err := input[i].Resolve(plan, currency, zone)
		problems.Add(ItemPath("overrides", i), err)
		if err != nil || override.HasExpired(now) {
			continue
		}
		isDuplicate := func(other Override) bool {
			return other.limitsSameRule(override) && other.ExpiresAt == override.ExpiresAt
		}
		if slices.ContainsFunc(overrides, isDuplicate) {
			problems.Add(ItemPath("overrides", i)+".limit",
				fmt.Errorf("the rule %q already has an override with a limit and the same expires_at", override.Rule))
		}
		overrides = append(overrides, override)
	}
	sortLimits(overrides)
	return overrides, problems.Err()
}

// Resolve checks an override against its plan, and returns it normalized. The error is [Problems].
func (in *OverrideInput) Resolve(plan *Plan, currency Currency, zone *time.Location) (o Override, err error) {
	var problems Problems
	o = in.Override
	o.Rule, o.Currency = in.Rule, ""
	if plan.IsMoney(plan.CountsOf(in.Rule)) {
		o.Currency = currency
	}
	parse := func(amount AmountText) (int64, error) { return currency.ParseUnit(plan.CountsOf(in.Rule), amount) }
	o.Limit, err = parseOptional(in.Limit, parse)
	problems.Add("limit", err)
	o.Extra, err = parseOptional(in.Extra, parse)
	problems.Add("extra", err)
	if (o.Limit == nil) == (o.Extra == nil) {
		problems.Add("limit", errors.New("set exactly one of limit, which replaces the rule's limit, and extra, which adds to it"))
	}
	if rule := plan.Rule(strings.TrimSpace(o.Rule)); rule == nil {
		problems.Add("rule", fmt.Errorf("the plan %q has no rule named %.80q", plan.Name, o.Rule))
	} else {
		o.Rule = rule.Name
		problems.Add("label", rule.CheckLabel(o.Label))
		if o.Limit != nil && *o.Limit > rule.maxLimit() {
			problems.Add("limit", fmt.Errorf("must be at most %s for %s", FormatAmount(rule.maxLimit()), rule.Algorithm))
		}
	}
	expiry, err := o.ExpiresAt.In(zone)
	problems.Add("expires_at", err)
	o.ExpiresAt = ""
	if !expiry.IsZero() {
		o.ExpiresAt = DateTimeOf(expiry)
	}
	return o, problems.Err()
}

// MigrateOverrides returns the overrides that an account keeps under a new version of its plan.
func MigrateOverrides(stored []Override, plan *Plan, renames Renames, now time.Time) []Override {
	return retainedOverrides(renames.Apply(stored), plan, false, now)
}

// retainedOverrides drops overrides that have expired, or that fit no rule of the plan. If the account
// changed plans, it also drops limits, which were agreed for the old plan.
func retainedOverrides(stored []Override, plan *Plan, changedPlan bool, now time.Time) (kept []Override) {
	for _, override := range stored {
		rule := plan.Rule(override.Rule)
		if rule == nil || !override.fits(plan, rule) || override.HasExpired(now) {
			continue
		}
		if override.Limit != nil {
			if changedPlan {
				continue
			}
			override.Limit = new(min(*override.Limit, rule.maxLimit()))
		}
		override.Rule = rule.Name
		kept = append(kept, override)
	}
	return kept
}

func (o Override) fits(plan *Plan, rule *Rule) bool {
	return rule.CheckLabel(o.Label) == nil && plan.IsMoney(rule.Counts) == (o.Currency != "")
}
