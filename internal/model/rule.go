package model

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

const (
	maxRoutes       = 256
	maxRouteLength  = 1024
	defaultMaxDelay = time.Second
)

// Rule is a limit, a window, an algorithm, whom it counts and which routes it covers.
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
	return nil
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
		Shadow: r.InShadow(), Independent: r.InShadow(),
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
	return r.Window == Window(limiter.Day) || r.Window == Window(limiter.Month)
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

func (r Rule) withOverrides(overrides []Override) Rule {
	var extra int64
	for _, override := range overrides {
		switch {
		case !strings.EqualFold(override.Rule, r.Name):
		case override.Limit != nil:
			r.Limit = *override.Limit
		default:
			extra += *override.Extra
		}
	}
	r.Limit = min(r.Limit+extra, r.maxLimit())
	if r.Burst != nil {
		r.Burst = new(min(*r.Burst+extra, limiter.MaxAmount))
	}
	return r
}

func (r *Rule) maxLimit() int64 {
	if r.Algorithm == limiter.SlidingLog {
		return limiter.MaxLogLimit
	}
	return limiter.MaxAmount
}
