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

// lowersAQuota reports whether moving to another plan would cure one cause of 429s and bring a worse one.
func lowersAQuota(current, other *model.Plan) bool {
	return slices.ContainsFunc(current.Rules, func(had model.Rule) bool {
		return had.IsQuota() && slices.ContainsFunc(other.Rules, func(r model.Rule) bool {
			return alsoCounts(&r, &had) && r.Window == had.Window && r.Limit < had.Allowance()
		})
	})
}

// higherLimit returns the limit of another plan's comparable rule, if that is higher and none of that
// plan's other rules keeps it out of reach.
func higherLimit(current *model.Plan, rule *model.Rule, value string, other *model.Plan) (limit int64, isHigher bool) {
	// Points buy something else where routes have other costs, and "spend" is money only where there are prices.
	if (rule.Counts == limiter.CountsCost && !slices.Equal(current.Costs, other.Costs)) || current.IsMoney(rule.Counts) != other.IsMoney(rule.Counts) {
		return 0, false
	}
	i := slices.IndexFunc(other.Rules, func(r model.Rule) bool { return areComparable(&r, rule) })
	if i < 0 {
		return 0, false
	}
	had, limit := rule.LimitFor(value), other.Rules[i].LimitFor(value)
	if limit <= had || burstOf(&other.Rules[i], limit) < burstOf(rule, had) {
		return 0, false
	}
	needed := limit
	if limit == model.NoCap {
		needed = had + 1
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

// alsoCounts reports whether all that one counter of a rule counts also goes to one counter of another.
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
