package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter"
)

// maxVersionsTried bounds the search for a version of a plan that compiles.
const maxVersionsTried = 100

type plan struct {
	model.PlanVersion
	id       string
	compiled *limiter.Plan
	allPerIP bool
	isBilled bool
	routes   []string
	// endpoints holds the patterns that name endpoints in usage history.
	endpoints *route.Index
	// warning is set if the plan's latest version does not compile, and says what is enforced instead.
	warning string
	// unenforceable is true if no version compiles. The entry then has no rules.
	unenforceable bool
}

func newPlan(stored model.PlanVersion) (*plan, error) {
	compiled, err := stored.Compile(nil, nil)
	allPerIP := !slices.ContainsFunc(stored.Enforced().Rules, func(r model.Rule) bool { return r.Per != limiter.PerIP })
	return &plan{
		PlanVersion: stored, id: model.Fold(stored.Name), compiled: compiled,
		allPerIP: allPerIP, isBilled: stored.IsBilled(), routes: stored.Routes(),
		endpoints: route.NewIndex(stored.Enforced().Routes()), // Customers see endpoints, so shadow rules name none.
	}, err
}

// loadPlan compiles a plan. If that fails, it falls back to the latest version that this build can
// compile, so that one bad plan blocks no other change. It returns an error only if Postgres fails.
func (c *Catalog) loadPlan(ctx context.Context, current model.PlanVersion) (*plan, error) {
	p, cause := compileVersion(current)
	if cause == nil {
		return p, nil
	}
	versions, err := c.db.PlanVersions(ctx, current.Name, model.ListParams{Limit: maxVersionsTried})
	if err != nil {
		return nil, err
	}
	warning := fmt.Sprintf("Version %d of the plan %q cannot be enforced by this release of Quotaline (%.200s).", current.Version, current.Name, cause)
	const advice = "Correct the plan, or run the release that saved it."
	for _, earlier := range versions {
		earlier.Anonymous, earlier.Default = current.Anonymous, current.Default // Otherwise two plans could have one of these roles.
		if p, err := compileVersion(earlier); err == nil && earlier.Version < current.Version {
			p.warning = fmt.Sprintf("%s Version %d stays in force. %s", warning, earlier.Version, advice)
			return p, nil
		}
	}
	if p, err = newPlan(model.PlanVersion{Plan: model.Plan{Name: current.Name, Anonymous: current.Anonymous, Default: current.Default}}); err != nil {
		return nil, err
	}
	p.warning = warning + " Its checks get 503. " + advice
	p.unenforceable = true
	return p, nil
}

func compileVersion(version model.PlanVersion) (*plan, error) {
	if version.DecodeError != nil {
		return nil, version.DecodeError
	}
	return newPlan(version)
}

// Warnings describes the plans whose latest version is not being enforced.
func (c *Catalog) Warnings() (warnings []model.Warning) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, p := range c.plans {
		if p.warning != "" {
			warnings = append(warnings, model.Warning{Kind: model.WarnPlanStale, Message: p.warning})
		}
	}
	slices.SortFunc(warnings, func(a, b model.Warning) int { return strings.Compare(a.Message, b.Message) })
	return warnings
}

// HasPrepaidPlan reports whether any plan is prepaid.
func (c *Catalog) HasPrepaidPlan() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, p := range c.plans {
		if p.Prepaid {
			return true
		}
	}
	return false
}
