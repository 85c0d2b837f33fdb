package report

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// reading is the live counters of one account or key.
type reading struct {
	owner Subject
	// values lists, for each label, the values to read besides those of the key's own labels.
	values    map[string][]string
	standings []wire.Standing
}

// addValue adds a label's value to those to read. It ignores a label that the owner has itself, because the owner's
// checks cannot have another value.
func (r *reading) addValue(label model.Label) {
	if _, isFixed := r.owner.labels()[label.Name]; isFixed || label.Value == "" || slices.Contains(r.values[label.Name], label.Value) {
		return
	}
	if r.values == nil {
		r.values = map[string][]string{}
	}
	r.values[label.Name] = append(r.values[label.Name], label.Value)
}

// readStandings fills in the standings concurrently, so that the reads share a Redis pipeline.
func (r *Report) readStandings(ctx context.Context, readings []reading) error {
	var group errgroup.Group
	for i, each := range readings {
		group.Go(func() error {
			standings, err := r.Enforcer.Standings(ctx, each.owner.found, model.Caller{})
			if err != nil {
				return err
			}
			byValue, err := r.Enforcer.StandingsByValue(ctx, each.owner.found, model.Caller{}, each.values)
			readings[i].standings = slices.Concat(standings, byValue)
			return err
		})
	}
	return group.Wait()
}

// quotaCounters returns the standings in the form of saved counters.
func (r *reading) quotaCounters(now time.Time) (counters []postgres.QuotaCounter) {
	for _, rule := range r.owner.found.Rules(now) {
		for _, standing := range r.standings {
			if standing.Name != rule.Name {
				continue
			}
			counter := postgres.QuotaCounter{Rule: rule.Name, Value: standing.Label, Window: rule.Window, Per: rule.Per, Used: standing.Used}
			if rule.Per == limiter.PerKey {
				counter.KeyID = r.owner.scope().KeyID
			}
			counters = append(counters, counter)
		}
	}
	return counters
}
