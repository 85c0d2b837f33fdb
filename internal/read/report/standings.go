package report

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// Standings reads the counters that would apply to a check by the subject and caller.
func (r *Report) Standings(ctx context.Context, subject Subject, caller model.Caller) (enforced, shadows []wire.Standing, _ error) {
	if subject.Account() == nil && caller == (model.Caller{}) {
		return nil, nil, nil
	}
	standings, err := r.Enforcer.AllStandings(ctx, subject.found, caller)
	for _, standing := range standings {
		if subject.isShadow(standing) {
			shadows = append(shadows, standing)
		} else {
			enforced = append(enforced, standing)
		}
	}
	return enforced, shadows, err
}

// StandingsForHolder is like [Report.Standings] for the holder of a key, who must not learn about shadow rules or the
// labels of the account's other keys. For a rule that counts by a label, it reads the key's own value, or else the
// values that the plan lists.
func (r *Report) StandingsForHolder(ctx context.Context, key Subject, caller model.Caller) ([]wire.Standing, error) {
	standings, err := r.Enforcer.Standings(ctx, key.found, caller)
	if err != nil {
		return nil, err
	}
	labelled, err := r.Enforcer.StandingsByValue(ctx, key.found, caller, listedValues(key.Plan().Enforced().Rules, key.labels()))
	return slices.DeleteFunc(append(standings, labelled...), key.isShadow), err
}

func (s Subject) isShadow(standing wire.Standing) bool {
	rule := s.Plan().Rule(standing.Name)
	return rule != nil && rule.InShadow()
}
