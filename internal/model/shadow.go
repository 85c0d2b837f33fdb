package model

import (
	"reflect"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// RuleSet is a bit set of indexes into the rules of one plan version.
type RuleSet uint32

// RuleSet returns the set of the plan's rules that correspond to the given compiled rules.
func (p *Plan) RuleSet(compiled []*limiter.Rule) (set RuleSet) {
	for _, rule := range compiled {
		set |= 1 << slices.IndexFunc(p.Rules, func(r Rule) bool { return r.Name == rule.Name })
	}
	return set
}

// ShadowRun is the sequence of consecutive plan versions in which a shadow rule has had its current
// definition. Only what those versions counted is attributed to the rule.
type ShadowRun struct {
	Rule  string
	Since time.Time
	// Versions maps the ID of each of those versions to the rule's bit in it.
	Versions map[int64]RuleSet
	// Tallied is true if [PlanVersion.Tallied] is true for all of those versions.
	Tallied bool
	// Edited is true if the version before the run has a different shadow rule of the same name.
	Edited bool
}

// ShadowRuns returns a run for each shadow rule, given the plan's latest versions, newest first.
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
		case index >= 0 && p.countsIdentically(rule, &version.Plan, &version.Rules[index]):
			run.Since = version.SavedAt
			run.Tallied = run.Tallied && version.Tallied
			run.Versions[version.ID] = 1 << index
		case len(run.Versions) > 0: // A mismatch before the first match is a version newer than p.
			run.Edited = index >= 0 && version.Rules[index].InShadow()
			return run
		}
	}
	return run
}

// countsIdentically reports whether two rules are equal, as are any route costs or prices that they count.
func (p *Plan) countsIdentically(rule *Rule, other *Plan, otherRule *Rule) bool {
	sameCosts := rule.Counts != limiter.CountsCost || slices.Equal(p.Costs, other.Costs)
	samePrices := rule.Counts != limiter.UnitSpend || reflect.DeepEqual(p.Prices, other.Prices)
	return sameCosts && samePrices && rule.EqualExceptName(*otherRule)
}

// FirstRowStart returns the earliest start of a usage row that can be attributed to the run, for rows
// that identify their rule only by name. If the rule was edited, the row in which the run began is
// excluded, because it may include the former rule's counts.
func (r *ShadowRun) FirstRowStart(rowLength time.Duration) time.Time {
	if r.Edited {
		return r.Since
	}
	return r.Since.Truncate(rowLength)
}

// ShadowedAccount counts the checks of one account that a shadow rule would have refused.
type ShadowedAccount struct {
	Account     string `json:"account,omitempty" doc:"The account's name; absent for the plan's subjects without an account"`
	Allowed     int64  `json:"allowed" doc:"The number of checks allowed while the rule has had its current definition"`
	WouldRefuse int64  `json:"would_refuse" doc:"How many of the allowed checks the rule would have refused"`
}

// ShadowRule is what a shadow rule would have refused.
type ShadowRule struct {
	Rule         string            `json:"rule"`
	WouldRefuse  int64             `json:"would_refuse"`
	AccountCount int64             `json:"account_count" doc:"The number of accounts that the rule would have refused"`
	Accounts     []ShadowedAccount `json:"accounts" doc:"The accounts with the most refusals, in descending order"`
	Since        time.Time         `json:"since" doc:"When the rule got its current definition. Earlier checks are not counted."`
}
