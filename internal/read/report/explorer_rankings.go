package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxRanked is enough for all the endpoints that one day keeps.
const maxRanked = model.MaxEndpointsPerDay + 1

// Ranking is the usage of a selection by one dimension.
type Ranking struct {
	By model.Dimension
	// Metric is the explorer's metric, unless that is not recorded for the dimension.
	Metric model.Metric
	// Groups are those whose metric is not zero, the largest first. They add up to Total, unless By is estimated.
	Groups []model.Group
	Total  model.Group
	// Period differs from the history's where the dimension is kept by the hour or the day.
	model.Period
	// ReadAt is when the ranking was read, which is earlier than the history if it came from the cache. It is zero
	// while the ranking is still loading.
	ReadAt time.Time
	// IsTooSlow is true if the ranking's query timed out.
	IsTooSlow bool
}

type rankingKey struct {
	rangeKey
	filter string
	by     model.Dimension
	metric model.Metric
}

// rankingsOf reads the rankings concurrently. A ranking that is not ready when ctx times out is returned without
// groups.
func (r *Report) rankingsOf(ctx context.Context, actor model.Actor, e *Exploration, within Range, label string) ([]Ranking, error) {
	dimensions := r.dimensionsOf(actor, e, label)
	rankings := make([]Ranking, len(dimensions))
	var group errgroup.Group
	for i, by := range dimensions {
		group.Go(func() (err error) {
			rankings[i], err = r.ranking(ctx, &e.Selection, within, by, e.Metric)
			isTooSlow := errors.Is(err, errTooSlow)
			if isTooSlow || errors.Is(err, errNotReady) {
				rankings[i] = Ranking{By: by, Metric: e.Metric, IsTooSlow: isTooSlow}
				return nil
			}
			return err
		})
	}
	return rankings, group.Wait()
}

func (r *Report) dimensionsOf(actor model.Actor, e *Exploration, label string) (dimensions []model.Dimension) {
	if e.Subject.Account() == nil || e.Narrowed.Account != "" {
		dimensions = append(dimensions, model.ByAccount)
	}
	if e.Subject.Key() == nil || e.Narrowed.Key != "" {
		dimensions = append(dimensions, model.ByKey)
	}
	dimensions = append(dimensions, model.ByEndpoint, model.ByRule)
	if len(e.Labels) > 0 {
		dimensions = append(dimensions, model.ByLabel(e.labelToRank(label)))
	}
	// A key may be public, so its holder does not learn who else uses it.
	hasCallers := e.Filter().IsEmpty() && e.History.To.After(r.Now().Add(-model.CallerRetention))
	if hasCallers && actor.Role != model.RoleKeyHolder {
		dimensions = append(dimensions, model.ByAddress, model.ByUser)
	}
	return dimensions
}

// labelToRank returns the label that was asked for or else, if it can, one that decides a price.
func (e *Exploration) labelToRank(asked string) string {
	i := slices.Index(e.Labels, asked)
	if i < 0 && e.Subject.Account() != nil {
		i = slices.IndexFunc(e.Labels, func(name string) bool {
			return slices.ContainsFunc(e.Subject.Plan().Prices, func(price model.Price) bool { return price.When[name] != nil })
		})
	}
	return e.Labels[max(i, 0)]
}

func (r *Report) ranking(ctx context.Context, s *Selection, within Range, by model.Dimension, metric model.Metric) (Ranking, error) {
	h := &s.History
	ranking := Ranking{By: by, Metric: metric, Total: model.Group{Tally: h.Tally, Units: h.Units}, Period: h.timeRange.Period, ReadAt: r.Now()}
	only := func(name string) (Ranking, error) {
		ranking.Groups = metric.Rank([]model.Group{{Name: name, Tally: h.Tally, Units: h.Units}})
		return ranking, nil
	}
	switch {
	case by == model.ByRule:
		ranking.Metric = model.MetricRefused
		for _, rule := range h.ByRule {
			ranking.Groups = append(ranking.Groups, model.Group{Name: rule.Rule, Tally: model.Tally{Refused: rule.Refused}})
		}
		return ranking, nil
	case by == model.ByAccount && s.Subject.Account() != nil:
		return only(s.Subject.Account().Name)
	case by == model.ByKey && s.Subject.Key() != nil:
		return only(s.Subject.Key().Name)
	case by.IsEstimated() && metric.Unit() != "":
		ranking.Metric = model.MetricRequests
	}
	key := rankingKey{rangeKeyOf(s.Subject, within), fmt.Sprintf("%q", s.Filter()), by, ranking.Metric}
	return r.rankings.get(ctx, r.SlowQuery, key, func(ctx context.Context) (Ranking, error) {
		defer r.queryLimits.acquire(ctx, s.Subject)()
		if by.IsEstimated() {
			return r.readCallers(ctx, s, ranking)
		}
		return r.readRanking(ctx, s, ranking)
	})
}

// readRanking fills in a ranking that has the selection's period and total.
func (r *Report) readRanking(ctx context.Context, s *Selection, ranking Ranking) (_ Ranking, err error) {
	tr := s.History.timeRange
	if (Breakdown{By: ranking.By}).finestGrain() == postgres.Hours {
		tr = r.wholeHours(tr.Period, s.Subject)
	}
	// The rest of the running hour has no usage yet, so it makes no difference.
	if !tr.Start.Equal(ranking.Start) || (!tr.End.Equal(ranking.End) && !ranking.End.After(r.Now())) {
		ranking.Period = tr.Period
		if ranking.Total, err = r.DB.Total(ctx, s.query(tr)); err != nil {
			return ranking, err
		}
	}
	groups, err := r.DB.Ranking(ctx, s.query(tr), ranking.By, ranking.Metric, maxRanked)
	ranking.Groups = ranking.Metric.Rank(model.FitGroups(groups, ranking.Total))
	return ranking, err
}

func (r *Report) readCallers(ctx context.Context, s *Selection, ranking Ranking) (Ranking, error) {
	kept := r.callersKept(ranking.Period)
	groups, err := r.DB.TopCallers(ctx, s.Subject.scope(), ranking.By, kept)
	ranking.Groups = ranking.Metric.Rank(groups)
	calendar := s.Subject.calendar()
	ranking.Period = model.Period{Start: model.DayAt(calendar, kept.Start).Start, End: model.DayAt(calendar, kept.End.Add(-time.Second)).End}
	return ranking, err
}

// callersKept returns the part of a period for which addresses and users are kept.
func (r *Report) callersKept(period model.Period) model.Period {
	return model.Period{Start: model.Later(period.Start, r.Now().Add(-model.CallerRetention)), End: period.End}
}
