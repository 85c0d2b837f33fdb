package usage

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	refusalsPerFlush = 500
	maxRouteBytes    = 200
	maxSampledUnits  = 8
	// maxDescription bounds the description of a rule, which may list many routes.
	maxDescription = 300
)

// refusal is what a buffer keeps of a refused check.
type refusal struct {
	postgres.RefusalRow
	sample  model.RefusalSample
	version *model.PlanVersion
	cost    int64
	units   map[string]int64
	// isPartial is true if the route or the units were too long to keep.
	isPartial bool
}

// keepRefusal replaces a row's latest refusal. It drops the route's query, which may hold secrets.
func (b *buffer) keepRefusal(minuteRow int, d *Decision) {
	kept := b.refusals[minuteRow]
	if kept == nil {
		if b.refusals == nil {
			b.refusals = map[int]*refusal{}
		}
		kept = new(refusal)
		b.refusals[minuteRow] = kept
	}
	path, _, _ := strings.Cut(d.Refusal.Route, "?")
	*kept = refusal{sample: d.Refusal, version: d.Version, cost: d.Cost, isPartial: len(path) > maxRouteBytes || len(d.Units) > maxSampledUnits}
	if len(d.Refusal.Route) > maxRouteBytes {
		path = strings.Clone(path[:min(len(path), maxRouteBytes)])
	}
	kept.sample.Route = path
	if !kept.isPartial {
		kept.units = d.Units
	}
	kept.Scope, kept.Check = d.Scope, model.RefusedCheck{At: d.At, Rule: d.RefusedBy}
	if d.AccountID == 0 { // Nothing else says who was refused.
		kept.Check.User, kept.Check.IP = d.User, d.IP
	}
}

// sampleRefusals returns a random sample of the rows' latest refusals.
func (b *buffer) sampleRefusals() (sampled []postgres.RefusalRow) {
	all := slices.Collect(maps.Values(b.refusals))
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, r := range all[:min(len(all), refusalsPerFlush)] {
		sampled = append(sampled, r.row())
	}
	return sampled
}

func (r *refusal) row() postgres.RefusalRow {
	row, sample := r.RefusalRow, &r.sample
	description := describe.RuleWithLimit(&r.version.Plan, row.Check.Rule, sample.Limit, sample.Capacity)
	row.Check.Route, row.Check.RetryAfter = sample.Route, sample.RetryAfter.Milliseconds()
	row.Check.Exceeded = &model.ExceededRule{Limit: sample.Capacity, Description: model.Shorten(description, maxDescription), Needed: sample.Needed}
	if !r.isPartial {
		row.Check.Amounts = &model.CheckAmounts{Units: r.units}
		if sample.CostGiven {
			row.Check.Amounts.Cost = &r.cost
		}
	}
	return row
}
