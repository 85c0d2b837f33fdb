package usage

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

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

// refusal is what a buffer keeps of a refused check. The rule is described only if the check is sampled.
type refusal struct {
	refusalRow
	version   *model.PlanVersion
	ruleLimit int64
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
	sample := &d.Refusal
	path, _, _ := strings.Cut(sample.Route, "?")
	*kept = refusal{version: d.Version, ruleLimit: sample.Limit, refusalRow: refusalRow{
		Scope: d.Scope, AtMilli: d.At.UnixMilli(), RetryAfterMilli: sample.RetryAfter.Milliseconds(), Route: path, Rule: d.RefusedBy,
		Limit: sample.Capacity, Needed: sample.Needed, Cost: d.Cost, CostGiven: sample.CostGiven, Label: sample.Label,
		Labels:    copyLabels(kept.Labels, d.Labels),
		IsPartial: len(path) > maxRouteBytes || len(d.Units) > maxSampledUnits,
	}}
	if len(sample.Route) > maxRouteBytes {
		kept.Route = strings.Clone(path[:min(len(path), maxRouteBytes)])
	}
	if !kept.IsPartial {
		kept.Units = d.Units
	}
	if d.AccountID == 0 { // Nothing else says who was refused.
		kept.User, kept.IP = d.User, d.IP
	}
}

// copyLabels reuses the map of the former refusal, so that a flood of refusals allocates nothing.
func copyLabels(former, labels map[string]string) map[string]string {
	if former == nil {
		return maps.Clone(labels)
	}
	clear(former)
	maps.Copy(former, labels)
	return former
}

// sampleRefusals returns a random sample of the rows' latest refusals.
func (b *buffer) sampleRefusals() (sampled []refusalRow) {
	all := slices.Collect(maps.Values(b.refusals))
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, r := range all[:min(len(all), refusalsPerFlush)] {
		r.Description = model.Shorten(describe.Refused(&r.version.Plan, r.Rule, r.Label, r.ruleLimit, r.Limit), maxDescription)
		r.Measure = r.version.Measure(r.Rule, r.version.Currency)
		sampled = append(sampled, r.refusalRow)
	}
	return sampled
}

func (f *fold) saveRefusals(ctx context.Context) error {
	rows := make([]postgres.RefusalRow, len(f.refusals))
	for i, r := range f.refusals {
		check := model.RefusedCheck{
			At: time.UnixMilli(r.AtMilli), Route: r.Route, User: r.User, IP: r.IP, Rule: r.Rule, RetryAfter: r.RetryAfterMilli,
			Exceeded: &model.ExceededRule{Limit: r.Limit, Description: r.Description, Needed: r.Needed, Label: r.Label, Measure: r.Measure},
		}
		if !r.IsPartial {
			check.Amounts = &model.CheckAmounts{Units: r.Units, Labels: r.Labels}
		}
		if !r.IsPartial && r.CostGiven {
			check.Amounts.Cost = &r.Cost
		}
		rows[i] = postgres.RefusalRow{Scope: r.Scope, Check: check}
	}
	return f.tx.AddRefusals(ctx, rows)
}
