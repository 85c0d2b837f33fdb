package report

import (
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// Upgrade is a listed plan that allows more than one of a subject's rules.
type Upgrade struct {
	Plan *model.Plan
	// Limit is that of the plan's comparable rule, or [model.NoCap].
	Limit int64
}

// smallestUpgrade returns the listed plan that exceeds a rule of the current plan by the least, or nil.
// The value is that of the rule's By label.
func smallestUpgrade(current *model.Plan, rule *model.Rule, value string, listed []model.PlanVersion) (smallest *Upgrade) {
	for i := range listed {
		plan := &listed[i].Plan
		limit, isHigher := higherLimit(current, rule, value, plan)
		if isHigher && plan.Name != current.Name && !lowersAQuota(current, plan) && (smallest == nil || limit < smallest.Limit) {
			smallest = &Upgrade{Plan: plan, Limit: limit}
		}
	}
	return smallest
}

// lowersAQuota reports whether another plan has a lower limit for one of the current plan's quotas, so that it is no
// upgrade.
func lowersAQuota(current, other *model.Plan) bool {
	return slices.ContainsFunc(current.Rules, func(existing model.Rule) bool {
		return existing.IsQuota() && slices.ContainsFunc(other.Rules, func(r model.Rule) bool {
			return alsoCounts(&r, &existing) && r.Window == existing.Window && r.Limit < existing.Allowance()
		})
	})
}

// higherLimit returns the limit of another plan's comparable rule, if that is higher and none of that plan's other
// rules prevents reaching it.
func higherLimit(current *model.Plan, rule *model.Rule, value string, other *model.Plan) (limit int64, isHigher bool) {
	// Points are not comparable if routes have different costs, and "spend" is money only on a plan with prices.
	if (rule.Counts == limiter.CountsCost && !slices.Equal(current.Costs, other.Costs)) || current.IsMoney(rule.Counts) != other.IsMoney(rule.Counts) {
		return 0, false
	}
	i := slices.IndexFunc(other.Rules, func(r model.Rule) bool { return areComparable(&r, rule) })
	if i < 0 {
		return 0, false
	}
	existing, limit := rule.LimitFor(value), other.Rules[i].LimitFor(value)
	if limit <= existing || burstOf(&other.Rules[i], limit) < burstOf(rule, existing) {
		return 0, false
	}
	needed := limit
	if limit == model.NoCap {
		needed = existing + 1
	}
	return limit, !slices.ContainsFunc(other.Rules, func(r model.Rule) bool {
		return alsoCounts(&r, rule) && mostAllowed(&r, value, windowOf(rule)) < float64(needed)
	})
}

// areComparable reports whether two rules count the same checks in the same way, over the same time.
func areComparable(a, b *model.Rule) bool {
	return a.Window == b.Window && a.Counts == b.Counts && a.Per == b.Per && a.By == b.By && coverSameChecks(a, b)
}

func coverSameChecks(a, b *model.Rule) bool {
	return slices.Equal(slices.Sorted(slices.Values(a.Routes)), slices.Sorted(slices.Values(b.Routes))) && reflect.DeepEqual(a.When, b.When)
}

// alsoCounts reports whether every check that one counter of rule counts is also counted by one counter of other.
func alsoCounts(other, rule *model.Rule) bool {
	// A request costs at least a point, unless its route is free.
	countsSame := other.Counts == rule.Counts || (other.Counts == limiter.CountsCost && rule.Counts == limiter.CountsRequests)
	return countsSame && (other.Window == "") == (rule.Window == "") &&
		(other.Per == rule.Per || other.Per == limiter.PerAccount) &&
		(coversAll(other) || (coverSameChecks(other, rule) && (other.By == "" || other.By == rule.By)))
}

// mostAllowed returns the most that a rule lets through in a length of time.
func mostAllowed(rule *model.Rule, value string, length time.Duration) float64 {
	limit := float64(rule.LimitFor(value))
	if window := windowOf(rule); window > 0 {
		return limit * math.Ceil(float64(length)/float64(window))
	}
	return limit
}
