package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxGroups is the most groups that a history lists by name.
const maxGroups = 1000

// History is the usage of a period. The period's ends are moved to whole minutes, or to whole hours
// or days where nothing finer is kept.
type History struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	model.Tally
	StepSeconds int64                `json:"step_seconds"`
	Series      []model.Point        `json:"series"`
	ByRule      []model.RuleRefusals `json:"refused_by_rule"`
	Units       model.Units          `json:"units" doc:"The total of each unit, as settled"`
	Groups      []model.Group        `json:"groups,omitzero" doc:"Only with by: the groups, largest first. They add up to the totals, unless approximate is true."`
	Approximate bool                 `json:"approximate,omitempty" doc:"True if groups has estimates for only the busiest and the most refused"`

	timeRange timeRange
}

// Breakdown narrows a history, and says what to group it by.
type Breakdown struct {
	By model.Dimension
	model.UsageFilter
}

// ParseBreakdown validates a breakdown of a subject's history. The error is [model.Problems].
func ParseBreakdown(subject Subject, by string, filter model.UsageFilter) (Breakdown, error) {
	b := Breakdown{By: model.Dimension(model.Fold(strings.TrimSpace(by)))}
	b.Endpoint, b.Rule = normalizeEndpoint(filter.Endpoint), strings.TrimSpace(filter.Rule)
	switch b.By {
	case "", model.ByEndpoint, model.ByKey, model.ByRule, model.ByAddress, model.ByUser:
	case model.ByAccount, model.ByPlan:
		if subject.scope() != (model.Scope{}) {
			return b, model.Invalid("by", "can be "+string(b.By)+" only for everyone's usage, at /api/v1/usage")
		}
	default:
		return b, model.Invalid("by", "must be endpoint, key, rule, address or user; for everyone's usage, also account or plan")
	}
	if b.By.IsEstimated() && b.UsageFilter != (model.UsageFilter{}) {
		return b, model.Invalid("by", "cannot be "+string(b.By)+" together with endpoint or rule, because addresses and users are not kept by those")
	}
	return b, nil
}

// normalizeEndpoint gives a method, or a name without a path, the case that history has.
func normalizeEndpoint(text string) string {
	method, path, hasPath := strings.Cut(strings.TrimSpace(text), "/")
	if !hasPath {
		return model.Fold(method)
	}
	return strings.TrimSpace(strings.ToUpper(strings.TrimSpace(method)) + " /" + path)
}

// finestGrain returns hours for a breakdown that minutes are not kept by.
func (b Breakdown) finestGrain() postgres.Grain {
	if b.By == model.ByEndpoint || b.By == model.ByPlan || b.Endpoint != "" {
		return postgres.Hours
	}
	return postgres.Minutes
}

// FreshHistory is like [Report.History], but first stores the latest usage unless there is much of it.
func (r *Report) FreshHistory(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (History, error) {
	if err := r.Recorder.SyncIfQuiet(ctx); err != nil {
		return History{}, err
	}
	return r.History(ctx, subject, period, breakdown)
}

// History returns a subject's usage on all instances, as far as it has been folded.
func (r *Report) History(ctx context.Context, subject Subject, period model.Period, breakdown Breakdown) (h History, _ error) {
	// In one snapshot, no fold can make the groups differ from the totals.
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) (err error) {
		h, err = r.readHistory(ctx, q, subject, period, breakdown)
		return err
	})
	return h, err
}

func (r *Report) readHistory(ctx context.Context, q postgres.Queries, subject Subject, period model.Period, breakdown Breakdown) (h History, err error) {
	tr := r.rangeOf(period, subject.calendar(), breakdown.finestGrain())
	step, starts := tr.steps()
	h = History{From: tr.Start, To: tr.End, StepSeconds: int64(step.Seconds()), Approximate: breakdown.By.IsEstimated(), timeRange: tr}
	series := &postgres.UsageQuery{Scope: subject.scope(), UsageFilter: breakdown.UsageFilter, Spans: tr.spans(tr.startGrain)}
	totals := &postgres.UsageQuery{Scope: subject.scope(), UsageFilter: breakdown.UsageFilter, Spans: tr.spans(postgres.Days)}
	if h.Series, err = q.Series(ctx, series, starts); err != nil {
		return h, err
	}
	for _, point := range h.Series {
		h.Add(point.Tally)
	}
	if h.Units, err = q.Units(ctx, totals); err != nil {
		return h, err
	}
	if h.ByRule, err = q.RefusalsByRule(ctx, totals); err != nil {
		return h, err
	}
	err = r.addGroups(ctx, q, &h, totals, breakdown.By)
	return h, err
}

func (r *Report) addGroups(ctx context.Context, q postgres.Queries, h *History, query *postgres.UsageQuery, by model.Dimension) (err error) {
	switch {
	case by == "":
	case by.IsEstimated():
		kept := model.Period{Start: model.Later(h.From, r.Now().Add(-model.CallerRetention)), End: h.To}
		h.Groups, err = q.TopCallers(ctx, query.Scope, by, kept)
	default:
		h.Groups, err = q.Groups(ctx, query, by, maxGroups)
		h.Groups = withUnknownGroup(h.Groups, model.Group{Tally: h.Tally, Units: h.Units})
	}
	sortGroups(h.Groups)
	return err
}

// sortGroups puts the largest first.
func sortGroups(groups []model.Group) {
	slices.SortFunc(groups, func(a, b model.Group) int {
		return cmp.Or(cmp.Compare(b.Total(), a.Total()), cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Name, b.Name))
	})
}

// withUnknownGroup puts the part of the total that no other group has into [model.Unknown].
func withUnknownGroup(groups []model.Group, total model.Group) []model.Group {
	// A key, a rule or an account may have that name itself.
	groups = slices.DeleteFunc(groups, func(g model.Group) bool { return g.Name == model.Unknown })
	unknown := model.Group{Name: model.Unknown, Tally: total.Tally, Units: maps.Clone(total.Units)}
	for _, group := range groups {
		unknown.Add(model.Tally{Allowed: -group.Allowed, Refused: -group.Refused, Cost: -group.Cost})
		for unit, amount := range group.Units {
			unknown.Units.Add(unit, -amount)
		}
	}
	unknown.Cost = max(unknown.Cost, 0)
	unknown.Units.DropEmpty()
	return slices.DeleteFunc(append(groups, unknown), func(g model.Group) bool { return g.Tally == model.Tally{} && len(g.Units) == 0 })
}

// Zone returns the time zone in which the days of the series start.
func (h *History) Zone() *time.Location {
	return h.timeRange.calendar.Location
}

// StepOf returns the part of the history's period that the i-th point of its series covers.
func (h *History) StepOf(i int) model.Period {
	step := model.Period{Start: model.Later(h.Series[i].Start, h.From), End: h.To}
	if i+1 < len(h.Series) {
		step.End = h.Series[i+1].Start
	}
	return step
}

func (h *History) stepStarts() []time.Time {
	starts := make([]time.Time, len(h.Series))
	for i, point := range h.Series {
		starts[i] = point.Start
	}
	return starts
}
