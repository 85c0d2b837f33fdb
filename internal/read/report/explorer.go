package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// ExploreParams holds the explorer's URL parameters.
type ExploreParams struct {
	// Account and Key narrow the page's subject. Each is ignored if the subject has one already.
	model.KeyName
	BreakdownParams
	Metric model.Metric
	// Label names the label whose values are ranked.
	Label string
}

// Selection is the usage that the URL parameters select.
type Selection struct {
	// Narrowed holds the account or key that the parameters added to the page's subject.
	Narrowed model.KeyName
	Subject  Subject
	// History may cover a little more than the range, where history is kept by the hour or the day.
	History History

	period    model.Period
	breakdown Breakdown
}

// Filter returns the endpoint, rule and labels that the selection is narrowed to.
func (s *Selection) Filter() model.UsageFilter {
	return s.breakdown.UsageFilter
}

// Exploration is a selection with its rankings, and a comparison with the previous period.
type Exploration struct {
	Selection
	ReadAt time.Time
	// Metric is the requested metric or, if the selection does not offer that, the first of [Exploration.Metrics].
	Metric model.Metric
	// SpendCurrency is the currency of the unit "spend", or "" if that is an ordinary unit.
	SpendCurrency model.Currency
	// Previous is the usage of PreviousPeriod, which is zero if history has no comparable period.
	Previous       model.Group
	PreviousPeriod model.Period
	// PreviousScale is 1 unless history rounded that period. It then scales the usage to the length that was asked for.
	PreviousScale float64
	// Labels are the names of the labels that can be ranked, sorted.
	Labels   []string
	Rankings []Ranking
}

// Select reads the history of a range, narrowed by the filters in params.
func (r *Report) Select(ctx context.Context, actor model.Actor, subject Subject, within Range, params ExploreParams) (Selection, error) {
	s, err := r.parseSelection(ctx, actor, subject, within, params)
	if err == nil {
		s.History, err = r.History(ctx, s.Subject, s.period, s.breakdown)
	}
	return s, err
}

// parseSelection returns a selection without its history.
func (r *Report) parseSelection(ctx context.Context, actor model.Actor, subject Subject, within Range, params ExploreParams) (s Selection, err error) {
	if s.Subject, s.Narrowed, err = r.narrow(ctx, actor, subject, params.KeyName); err != nil {
		return s, err
	}
	s.breakdown, err = ParseBreakdown(s.Subject, params.BreakdownParams)
	s.breakdown.DayZone, s.period = within.Zone, within.Period
	if s.breakdown.finestGrain() == postgres.Hours {
		s.period.End = roundUp(s.period.End, postgres.Hours)
	}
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
func (r *Report) Explore(ctx context.Context, actor model.Actor, subject Subject, within Range, params ExploreParams) (e Exploration, err error) {
	start := time.Now()
	e.ReadAt = r.Now()
	if e.Selection, err = r.parseSelection(ctx, actor, subject, within, params); err != nil {
		return e, err
	}
	e.breakdown.charted = cmp.Or(params.Metric, model.MetricRequests)
	tr := r.historyRange(e.Subject, e.period, e.breakdown)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		e.History, err = r.History(groupCtx, e.Subject, e.period, e.breakdown)
		return err
	})
	group.Go(func() error { return r.addPrevious(groupCtx, &e, within, tr.Period) })
	group.Go(func() (err error) {
		e.SpendCurrency, err = r.spendCurrency(groupCtx, e.Subject, within.Start)
		return err
	})
	group.Go(func() (err error) {
		e.Labels, err = r.DB.LabelNames(groupCtx, e.Subject.scope(), r.spanOfLabels(tr.Period, e.Subject), model.MaxLabelNamesPerDay)
		return err
	})
	if err := group.Wait(); err != nil {
		return e, err
	}
	e.Metric = e.offeredMetric(params.Metric)
	// Rankings are read after the totals, so that usage that arrives in between cannot leave them below the totals.
	ctx, cancel := r.withPageTimeout(ctx, time.Since(start))
	defer cancel()
	e.Rankings, err = r.rankingsOf(ctx, actor, &e, within, params.Label)
	return e, err
}

// spanOfLabels covers a period with few rows. It may find a label that was used just outside the period, which only
// yields an empty ranking.
func (r *Report) spanOfLabels(period model.Period, subject Subject) postgres.Span {
	finest := postgres.Hours
	if period.Length() > 2*day {
		finest = postgres.Days
	}
	period.End = roundUp(period.End, finest)
	return r.rangeOf(period, subject.calendar(), finest).span()
}

// spendCurrency returns the currency if the subject's unit "spend" has been money at any point since a time, and
// otherwise "".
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

// Metrics lists the metrics that are meaningful for the selection. Units come last, sorted by name so that their order
// is stable on a live page.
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

// maxShownUnits is enough for all the units that one day keeps, plus spend and [model.Other]. With billed units or a
// longer range, there can be more.
const maxShownUnits = model.MaxUnitsPerDay + 2

// HasOnlyRefusals reports whether the selection is narrowed to the 429s of a rule.
func (s *Selection) HasOnlyRefusals() bool {
	return s.breakdown.Rule != "" && model.Fold(s.breakdown.Rule) != model.Unknown
}

func (e *Exploration) offeredMetric(asked model.Metric) model.Metric {
	metrics := e.Metrics()
	if slices.Contains(metrics, asked) {
		return asked
	}
	return metrics[0]
}

// addPrevious reads the usage to compare with. shown is the period that the history covers, which may be wider than the
// range.
func (r *Report) addPrevious(ctx context.Context, e *Exploration, within Range, shown model.Period) (err error) {
	period := within.Previous
	if !shown.Start.Equal(within.Start) {
		shown.End = model.Earlier(shown.End, within.End)
		back := max(within.Start.Sub(period.Start), shown.Length())
		period = model.Period{Start: shown.Start.Add(-back), End: shown.End.Add(-back)}
	}
	// Older history has coarser rows, which can make a short period much longer or shorter than was asked for.
	tr := r.historyRange(e.Subject, period, e.breakdown)
	if (tr.Length()-period.Length()).Abs() >= period.Length()/4 || period.Start.Before(r.Now().Add(-r.Retention)) {
		return nil
	}
	e.PreviousPeriod, e.PreviousScale = tr.Period, float64(period.Length())/float64(tr.Length())
	e.Previous, err = r.DB.Total(ctx, e.query(tr))
	return err
}

func (s *Selection) query(tr timeRange) *postgres.UsageQuery {
	return s.breakdown.query(s.Subject, tr, postgres.Days)
}
