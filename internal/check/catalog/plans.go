package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// versionsTried bounds the search for a version of a plan that compiles.
const versionsTried = 100

// loadPlan falls back on the plan's latest version that this build can compile, so
// that one bad plan holds up no other change. It fails only if Postgres does.
func (c *Catalog) loadPlan(ctx context.Context, current model.PlanVersion) (*plan, error) {
	p, cause := compileVersion(current)
	if cause == nil {
		return p, nil
	}
	versions, err := c.db.PlanVersions(ctx, current.Name, model.Page{Limit: versionsTried})
	if err != nil {
		return nil, err
	}
	problem := fmt.Sprintf("Version %d of the plan %q cannot be enforced by this release of Quotaline (%.200s).", current.Version, current.Name, cause)
	const advice = "Correct the plan, or run the release that saved it."
	for _, earlier := range versions {
		earlier.Anonymous = current.Anonymous // or two plans could be
		if p, err := compileVersion(earlier); err == nil && earlier.Version < current.Version {
			p.problem = fmt.Sprintf("%s Version %d stays in force. %s", problem, earlier.Version, advice)
			return p, nil
		}
	}
	if p, err = newPlan(model.PlanVersion{Plan: model.Plan{Name: current.Name, Anonymous: current.Anonymous}}); err != nil {
		return nil, err
	}
	p.problem, p.unenforceable = problem+" Its checks get 503. "+advice, true
	return p, nil
}

func compileVersion(version model.PlanVersion) (*plan, error) {
	if version.DecodeError != nil {
		return nil, version.DecodeError
	}
	return newPlan(version)
}

// Warnings names the plans whose latest version is not in force.
func (c *Catalog) Warnings() (warnings []model.Warning) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, p := range c.plans {
		if p.problem != "" {
			warnings = append(warnings, model.Warning{Kind: model.WarnPlanStale, Message: p.problem})
		}
	}
	slices.SortFunc(warnings, func(a, b model.Warning) int { return strings.Compare(a.Message, b.Message) })
	return warnings
}

// Enforceable reports whether this build can compile some version of the subject's plan.
func (s Subject) Enforceable() bool {
	return !s.plan.unenforceable
}

// NeedsRoute reports whether the subject's plan has rules or costs for routes.
func (s Subject) NeedsRoute() bool {
	return len(s.plan.Costs) > 0 || slices.ContainsFunc(s.plan.Rules, func(r model.Rule) bool { return len(r.Routes) > 0 })
}

// NeedsMethod reports whether one of those routes names a method.
func (s Subject) NeedsMethod() bool {
	namesMethod := func(pattern string) bool { return pattern[0] != '/' && pattern[0] != '*' }
	return slices.ContainsFunc(s.plan.Costs, func(c model.Cost) bool { return namesMethod(c.Route) }) ||
		slices.ContainsFunc(s.plan.Rules, func(r model.Rule) bool { return slices.ContainsFunc(r.Routes, namesMethod) })
}

// NeedsAddress reports whether a gateway's check for the subject is counted by its address.
func (s Subject) NeedsAddress() bool {
	return s.account == nil || slices.ContainsFunc(s.plan.Rules, func(r model.Rule) bool { return r.Per == limiter.PerIP })
}
