package report

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// ExploreParams is what an address asks of the explorer.
type ExploreParams struct {
	// Account and Key narrow the page's subject. Each is ignored if the subject has one already.
	model.KeyName
	BreakdownParams
	Metric model.Metric
	// Label names the label whose values are ranked.
	Label string
}

// Selection is the usage that an address selects.
type Selection struct {
	// Narrowed has the names that the address added to the page's subject.
	Narrowed model.KeyName
	Subject  Subject
	Filter   model.UsageFilter
	// History may cover a little more than the range, where history is kept by the hour or the day.
	History History
}

// Exploration is a selection with its change over time, and who and what accounts for it.
type Exploration struct {
	Selection
	ReadAt time.Time
	// Metric is the one that was asked for, if the selection has it.
	Metric model.Metric
	// SpendCurrency is the currency of the unit "spend", or "" if that is an ordinary unit.
	SpendCurrency model.Currency
	// Previous is the usage of PreviousPeriod, which is zero if history does not reach that far back.
	Previous       model.Group
	PreviousPeriod model.Period
	// Labels are the names of the labels that can be ranked, sorted.
	Labels   []string
	Rankings []Ranking
}

// Select reads the history of a range, narrowed by the filters in params.
func (r *Report) Select(ctx context.Context, actor model.Actor, subject Subject, within Range, params ExploreParams) (s Selection, err error) {
	if s.Subject, s.Narrowed, err = r.narrow(ctx, actor, subject, params.KeyName); err != nil {
		return s, err
	}
	breakdown, err := ParseBreakdown(s.Subject, params.BreakdownParams)
	if err != nil {
		return s, err
	}
	period := within.Period
	if breakdown.finestGrain() == postgres.Hours {
		period.End = roundUp(period.End, postgres.Hours)
	}
	s.Filter, breakdown.DayZone = breakdown.UsageFilter, within.Zone
	s.History, err = r.History(ctx, s.Subject, period, breakdown)
	return s, err
}

func (r *Report) narrow(ctx context.Context, actor model.Actor, subject Subject, asked model.KeyName) (_ Subject, added model.KeyName, _ error) {
	switch {
	case subject == (Subject{}) && asked.Account != "":
		narrowed, err := r.Subject(ctx, actor, asked)
		if err != nil {
			return subject, added, err
		}
		return narrowed, narrowed.Name(), nil
	case subject.Account() != nil && subject.Key() == nil && asked.Key != "":
		narrowed, err := r.Subject(ctx, actor, model.KeyName{Account: subject.Account().Name, Key: asked.Key})
		if err != nil {
			return subject, added, err
		}
		return narrowed, model.KeyName{Key: narrowed.Key().Name}, nil
	}
	return subject, added, nil
}

// Explore reads all that the explorer shows, in a number of queries that does not depend on the usage.
func (r *Report) Explore(ctx context.Context, actor model.Actor, subject Subject, within Range, params ExploreParams) (e Exploration, _ error) {
	e.ReadAt = r.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		e.Selection, err = r.Select(groupCtx, actor, subject, within, params)
		return err
	})
	group.Go(func() (err error) {
		e.SpendCurrency, err = r.spendCurrency(groupCtx, subject, within.Start)
		return err
	})
	if err := group.Wait(); err != nil {
		return e, err
	}
	e.Metric = e.offeredMetric(params.Metric)

	// Rankings are read after the totals, so that what arrives in between cannot make them fall short.
	group, groupCtx = errgroup.WithContext(ctx)
	group.Go(func() error { return r.addPrevious(groupCtx, &e, within) })
	group.Go(func() error { return r.addRankings(groupCtx, actor, &e, params.Label) })
	err := group.Wait()
	return e, err
}

// spendCurrency returns "" unless the subject's "spend" has been money at some time since then.
func (r *Report) spendCurrency(ctx context.Context, subject Subject, since time.Time) (model.Currency, error) {
	var (
		isMoney bool
		err     error
	)
	if subject.Account() != nil {
		isMoney, err = r.usesMoney(ctx, subject, since.Add(-day))
	} else {
		isMoney, err = r.IsCurrencyFixed(ctx)
	}
	if err != nil || !isMoney {
		return "", err
	}
	return r.Currency(ctx)
}

// Metrics lists the metrics that say something about the selection. Those of units come last, sorted by
// name so that they keep their places on a live page.
func (e *Exploration) Metrics() []model.Metric {
	if e.HasOnlyRefusals() {
		return []model.Metric{model.MetricRefused}
	}
	metrics := []model.Metric{model.MetricRequests, model.MetricRefused}
	if e.History.Cost != e.History.Allowed {
		metrics = append(metrics, model.MetricPoints)
	}
	if e.SpendCurrency != "" {
		metrics = append(metrics, model.UnitMetric(limiter.UnitSpend))
	}
	units := e.History.Units.Largest(maxShownUnits)
	slices.Sort(units)
	for _, unit := range units {
		if metric := model.UnitMetric(unit); !slices.Contains(metrics, metric) {
			metrics = append(metrics, metric)
		}
	}
	return metrics
}

// maxShownUnits fits the names within one day's bound, spend and [model.Other]. Billed units or a longer range can add more.
const maxShownUnits = model.MaxUnitsPerDay + 2

// HasOnlyRefusals reports whether the selection is narrowed to the 429s of a rule.
func (s *Selection) HasOnlyRefusals() bool {
	return s.Filter.Rule != "" && model.Fold(s.Filter.Rule) != model.Unknown
}

func (e *Exploration) offeredMetric(asked model.Metric) model.Metric {
	metrics := e.Metrics()
	return metrics[max(slices.Index(metrics, asked), 0)]
}

func (r *Report) addPrevious(ctx context.Context, e *Exploration, within Range) (err error) {
	period := within.Previous
	if !e.History.From.Equal(within.Start) {
		period = periodBefore(model.Period{Start: e.History.From, End: model.Earlier(e.History.To, within.End)})
	}
	if period.Start.Before(r.Now().Add(-r.Retention)) {
		return nil
	}
	tr := r.rangeOf(period, e.Subject.calendar(), Breakdown{UsageFilter: e.Filter}.finestGrain())
	e.PreviousPeriod = tr.Period
	e.Previous, err = r.DB.Total(ctx, e.query(tr))
	return err
}

func (s *Selection) query(tr timeRange) *postgres.UsageQuery {
	return &postgres.UsageQuery{Scope: s.Subject.scope(), UsageFilter: s.Filter, Spans: tr.spans(postgres.Days)}
}
