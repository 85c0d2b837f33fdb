package model

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// RuleSet has a bit for each index into the rules of one version of a plan.
type RuleSet uint32

// RuleSet returns the set of the plan's rules that some compiled rules stand for.
func (p *Plan) RuleSet(compiled []*limiter.Rule) (set RuleSet) {
	for _, rule := range compiled {
		set |= 1 << slices.IndexFunc(p.Rules, func(r Rule) bool { return r.Name == rule.Name })
	}
	return set
}

// ShadowRun is the consecutive versions of a plan in which a shadow rule has been
// as it is. Only what those versions counted belongs to the rule.
type ShadowRun struct {
	Rule  string
	Since time.Time
	// Versions has the rule's bit in each of them, by the version's ID.
	Versions map[int64]RuleSet
	// Tallied says that each of them is [PlanVersion.Tallied].
	Tallied bool
	// Edited says that the version before them has a different shadow rule of that name.
	Edited bool
}

// ShadowRuns returns a run for each of the plan's shadow rules. The versions are
// the plan's latest, newest first.
func (p *Plan) ShadowRuns(versions []PlanVersion) (runs []ShadowRun) {
	for i := range p.Rules {
		if p.Rules[i].InShadow() {
			runs = append(runs, p.shadowRun(&p.Rules[i], versions))
		}
	}
	return runs
}

func (p *Plan) shadowRun(rule *Rule, versions []PlanVersion) ShadowRun {
	run := ShadowRun{Rule: rule.Name, Versions: map[int64]RuleSet{}, Tallied: true}
	for _, version := range versions {
		index := slices.IndexFunc(version.Rules, func(r Rule) bool { return Fold(r.Name) == Fold(rule.Name) })
		switch {
		case index >= 0 && p.countsAlike(rule, &version.Plan, &version.Rules[index]):
			run.Since, run.Tallied = version.SavedAt, run.Tallied && version.Tallied
			run.Versions[version.ID] = 1 << index
		case len(run.Versions) > 0: // otherwise the version is newer than the plan
			run.Edited = index >= 0 && version.Rules[index].InShadow()
			return run
		}
	}
	return run
}

// countsAlike reports whether two plans' rules are the same, and so are the prices
// of what they count.
func (p *Plan) countsAlike(rule *Rule, other *Plan, otherRule *Rule) bool {
	samePrices := rule.Counts != limiter.CountsCost || slices.Equal(p.Costs, other.Costs)
	return samePrices && rule.EqualExceptName(*otherRule)
}

// FirstRowStart returns the earliest start of a row of that grain that belongs to the
// run, for rows that know their rule only by its name. After an edit, the row in
// which the run began may hold the former rule's figures.
func (r *ShadowRun) FirstRowStart(grain time.Duration) time.Time {
	if r.Edited {
		return r.Since
	}
	return r.Since.Truncate(grain)
}

// ShadowedAccount is whom a shadow rule would have refused.
type ShadowedAccount struct {
	Account     string `json:"account,omitempty" doc:"Absent for the plan's subjects without an account"`
	Allowed     int64  `json:"allowed" doc:"Under the rule as it is"`
	WouldRefuse int64  `json:"would_refuse" doc:"How many of the allowed checks"`
}

// ShadowRule is what a shadow rule would have refused.
type ShadowRule struct {
	Rule         string            `json:"rule"`
	WouldRefuse  int64             `json:"would_refuse"`
	AccountCount int64             `json:"account_count" doc:"How many accounts it would have refused"`
	Accounts     []ShadowedAccount `json:"accounts" doc:"The first of them, the most refused first"`
	Since        time.Time         `json:"since" doc:"When the rule became as it is. Earlier checks do not count."`
}
