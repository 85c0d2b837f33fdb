package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

const (
	maxRoutes       = 256
	maxRouteLength  = 1024
	defaultMaxDelay = time.Second
)

// NoCap is the limit of a quota that has an included amount and unlimited overage.
const NoCap int64 = limiter.MaxAmount

// Rule is a limit, a window, an algorithm, whom it counts and which routes and labels it covers.
type Rule struct {
	Name        string              `json:"name"`
	Limit       int64               `json:"limit" doc:"The amount allowed per window, or at once for concurrency; 0 blocks all matching checks"`
	Window      Window              `json:"window,omitempty" doc:"A duration, or day or month for a calendar period; omitted for concurrency" example:"1m"`
	Algorithm   limiter.Algorithm   `json:"algorithm,omitempty" doc:"sliding_window, fixed_window, sliding_log, token_bucket, leaky_bucket or concurrency"`
	Burst       *int64              `json:"burst,omitempty" doc:"The token bucket's size"`
	MaxDelay    string              `json:"max_delay,omitempty" doc:"The longest delay that a leaky bucket may impose"`
	Per         limiter.Per         `json:"per,omitempty" doc:"Whom the rule counts separately: key, account, user or ip"`
	Routes      []string            `json:"routes,omitempty"`
	Counts      string              `json:"counts,omitempty" doc:"What the rule counts: cost, requests or the name of a unit"`
	Mode        Mode                `json:"mode,omitempty" doc:"enforce, or shadow to record refusals without refusing"`
	OnFailure   limiter.OnFailure   `json:"on_failure,omitempty" doc:"What happens while Redis is unavailable: open, closed or local"`
	Consistency limiter.Consistency `json:"consistency,omitempty" doc:"How instances share the counter: exact, synced or divided"`
	When        Selector            `json:"when,omitempty" doc:"The labels of the checks that the rule covers"`
	By          string              `json:"by,omitempty" doc:"A label's name; each of its values is counted apart"`
	Limits      map[string]int64    `json:"limits,omitempty" doc:"Replaces limit for some values of the label in by"`
	Included    *int64              `json:"included,omitempty" doc:"The part of a quota that is not billed as overage"`
}

// Mode says whether a rule is enforced or only observed.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	// Shadow counts as if enforced, refuses nothing, and never shows to customers.
	Shadow Mode = "shadow"
)

// Normalize validates the rule, canonicalizes it and fills in defaults.
func (r *Rule) Normalize() error {
	var problems Problems
	normalizeEnum(&r.Algorithm)
	normalizeEnum(&r.Per)
	normalizeEnum(&r.Mode)
	normalizeEnum(&r.OnFailure)
	normalizeEnum(&r.Consistency)
	r.Counts = Fold(strings.TrimSpace(r.Counts))
	if r.Counts == "request" {
		r.Counts = limiter.CountsRequests
	}

	problems.Add("name", CleanName(&r.Name))
	problems.Add("limit", checkAmount(r.Limit))
	r.Mode = cmp.Or(r.Mode, Enforce)
	if r.Mode != Enforce && r.Mode != Shadow {
		problems.Add("mode", fmt.Errorf("must be enforce or shadow, not %.80q", r.Mode))
	}
	if r.Counts != "" {
		problems.Add("counts", CleanName(&r.Counts))
	}
	if r.Burst != nil && *r.Burst == 0 {
		problems.Add("burst", errors.New("must be at least 1; to block all checks, set limit to 0"))
	}
	if len(r.Routes) > maxRoutes {
		problems.Add("routes", fmt.Errorf("at most %d routes are allowed", maxRoutes))
	}
	r.Routes = append([]string(nil), r.Routes...)
	for i := range r.Routes {
		problems.Add(ItemPath("routes", i), CleanText(&r.Routes[i], maxRouteLength))
	}
	problems.Add("", r.normalizeLabels())
	rule, err := r.limiterRule()
	problems.Add("", err)
	if len(problems) > 0 {
		return problems
	}

	plan, err := limiter.NewPlan("plan", []limiter.Rule{rule})
	if fieldErr, ok := errors.AsType[*limiter.FieldError](err); ok {
		return Invalid(strings.TrimPrefix(fieldErr.Field, "rules[0]."), fieldErr.Problem)
	}
	rule = plan.Rules()[0]
	r.Algorithm, r.Per, r.Counts, r.OnFailure, r.Consistency = rule.Algorithm, rule.Per, rule.Counts, rule.OnFailure, rule.Consistency
	r.Window = Window(rule.Period)
	if rule.Window != 0 {
		r.Window = Window(FormatDuration(rule.Window))
	}
	r.MaxDelay = ""
	if rule.Algorithm == limiter.LeakyBucket {
		r.MaxDelay = FormatDuration(rule.MaxDelay)
	}
	return r.checkIncluded()
}

func (r *Rule) normalizeLabels() (err error) {
	var problems Problems
	r.When, err = r.When.normalize()
	problems.Add("when", err)
	r.By = Fold(strings.TrimSpace(r.By))
	if r.By != "" {
		problems.Add("by", CleanName(&r.By))
	}
	if len(r.Limits) > MaxListedValues {
		return Invalid("limits", fmt.Sprintf("at most %d values are allowed", MaxListedValues))
	}
	for value := range r.Limits {
		problems.Add("limits", CheckLabelValue(value))
	}
	if len(r.Limits) == 0 {
		r.Limits = nil
	}
	return problems.Err()
}

// checkIncluded accepts only a quota with one counter, because the bill has one total for each quota.
func (r *Rule) checkIncluded() error {
	switch {
	case r.Included == nil:
		return nil
	case !r.IsQuota():
		return Invalid("included", `needs a quota; set "window" to month or day`)
	case r.Per != limiter.PerAccount:
		return Invalid("included", `needs "per: account", because overage is billed to the account`)
	case r.By != "":
		return Invalid("included", `cannot be combined with "by"; give each value a rule of its own, with "when"`)
	case *r.Included > r.Limit:
		return Invalid("included", `is above "limit"; lower it, or raise "limit" or leave it out for no cap`)
	}
	var problems Problems
	problems.Add("included", checkAmount(*r.Included))
	return problems.Err()
}

func (r *Rule) limiterRule() (limiter.Rule, error) {
	var problems Problems
	window, period, err := r.Window.Parse()
	if r.Algorithm != limiter.Concurrency || strings.TrimSpace(string(r.Window)) != "" {
		problems.Add("window", err)
	}
	rule := limiter.Rule{
		Name: r.Name, Limit: r.Limit, Window: window, Period: period, Algorithm: r.Algorithm,
		Per: r.Per, Routes: r.Routes, Counts: r.Counts, OnFailure: r.OnFailure, Consistency: r.Consistency,
		When: r.When.limiterSelector(), By: r.By, Limits: r.Limits, Shadow: r.InShadow(), Independent: r.InShadow(),
	}
	if r.Burst != nil {
		rule.Burst = *r.Burst
	}
	if strings.TrimSpace(r.MaxDelay) != "" {
		rule.MaxDelay, err = ParseDuration(r.MaxDelay)
		problems.Add("max_delay", err)
	} else if r.Algorithm == limiter.LeakyBucket {
		rule.MaxDelay = defaultMaxDelay
	}
	return rule, problems.Err()
}

// EqualExceptName reports whether two normalized rules are equal, ignoring their names.
func (r Rule) EqualExceptName(other Rule) bool {
	other.Name = r.Name
	return reflect.DeepEqual(r, other)
}

// InShadow reports whether the rule only records what it would refuse.
func (r Rule) InShadow() bool {
	return r.Mode == Shadow
}

// IsQuota reports whether the rule's window is a calendar day or month.
func (r *Rule) IsQuota() bool {
	return r.Window == Window(limiter.Day) || r.isMonthly()
}

func (r *Rule) isMonthly() bool {
	return r.Window == Window(limiter.Month)
}

// IsUncapped reports whether the quota has an included amount, and no limit beyond it.
func (r *Rule) IsUncapped() bool {
	return r.Included != nil && r.Limit == NoCap
}

// Allowance returns what usage is compared with: the limit or, if there is no cap, the included amount.
func (r *Rule) Allowance() int64 {
	if r.IsUncapped() {
		return *r.Included
	}
	return r.Limit
}

// LimitFor returns the limit for a value of the rule's By label, or for "".
func (r *Rule) LimitFor(label string) int64 {
	if limit, listed := r.Limits[label]; listed {
		return limit
	}
	return r.Limit
}

// ForValue returns the rule as it applies to one value of its By label, or with "" to the checks without that label.
func (r Rule) ForValue(value string) Rule {
	r.Limit, r.Limits = r.LimitFor(value), nil
	if value != "" {
		r.When = maps.Collect(maps.All(r.When))
		r.When[r.By], r.By = LabelValues{value}, ""
	}
	return r
}

// CheckLabel returns an error unless the label is empty, or can be a value of the rule's By label.
func (r *Rule) CheckLabel(label string) error {
	switch {
	case label == "":
		return nil
	case r.By == "":
		return fmt.Errorf(`needs a rule with "by", which %q is not; leave it out`, r.Name)
	}
	return CheckLabelValue(label)
}

// CheckSettable returns an error if the rule's counter cannot be set to used.
func (r *Rule) CheckSettable(used int64) error {
	switch {
	case checkAmount(used) != nil:
		return Invalid("used", errInvalidAmount.Error())
	case r.Algorithm == limiter.Concurrency && used != 0:
		return Invalid("used", "must be 0 for a concurrency rule, which frees every slot")
	case r.Consistency == limiter.Divided:
		return Invalid("rule", "is divided, so each instance has a counter of its own")
	}
	return nil
}

// withOverrides applies the overrides of this rule. An override with a label affects only that label value.
// Without a label, a limit replaces the rule's own limit but none of its Limits. An extra without a label
// adds to every limit that is not blocked, to the included amount, and to an explicit burst.
func (r Rule) withOverrides(overrides []Override) Rule {
	if !slices.ContainsFunc(overrides, func(o Override) bool { return strings.EqualFold(o.Rule, r.Name) }) {
		return r
	}
	// Both maps are by label value, where "" stands for the rule as a whole.
	limits, extras := map[string]int64{"": r.Limit}, map[string]int64{}
	maps.Copy(limits, r.Limits)
	for _, override := range overrides {
		switch {
		case !strings.EqualFold(override.Rule, r.Name):
		case override.Limit != nil:
			limits[override.Label] = *override.Limit
		default:
			extras[override.Label] += *override.Extra
		}
	}
	for label := range extras {
		if _, listed := limits[label]; !listed {
			limits[label] = limits[""]
		}
	}
	extra := extras[""]
	delete(extras, "")
	for label, limit := range limits {
		if isBlocked := r.By != "" && limit+extras[label] == 0; !isBlocked {
			limits[label] = min(limit+extra+extras[label], r.maxLimit())
		}
	}
	r.Limit, r.Limits = limits[""], nil
	delete(limits, "")
	if len(limits) > 0 {
		r.Limits = limits
	}
	if r.Burst != nil {
		r.Burst = new(min(*r.Burst+extra, limiter.MaxAmount))
	}
	if r.Included != nil {
		r.Included = new(min(*r.Included+extra, r.Limit))
	}
	return r
}

func (r *Rule) maxLimit() int64 {
	if r.Algorithm == limiter.SlidingLog {
		return limiter.MaxLogLimit
	}
	return limiter.MaxAmount
}
