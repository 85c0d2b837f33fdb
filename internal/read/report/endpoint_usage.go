package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxShownEndpoints fits all of one day's names, and [model.Other].
const maxShownEndpoints = model.MaxEndpointsPerDay + 1

// EndpointUsage is a subject's usage by endpoint. It is kept by the hour, so it may start before the
// history of the same period. It is the zero value if none of the usage has an endpoint.
type EndpointUsage struct {
	model.Period
	// Groups are largest first, and add up to Total.
	Groups []model.Group
	Total  model.Group
}

// historyWithEndpoints reads both in one snapshot, so that their totals agree whenever their starts do.
func (r *Report) historyWithEndpoints(ctx context.Context, subject Subject, period model.Period) (h History, e EndpointUsage, _ error) {
	hourly := r.wholeHours(period, subject)
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) (err error) {
		if h, err = r.readHistory(ctx, q, subject, period, Breakdown{}); err != nil {
			return err
		}
		e, err = readEndpointUsage(ctx, q, subject.scope(), hourly, &h)
		return err
	})
	return h, e, err
}

func readEndpointUsage(ctx context.Context, q postgres.Queries, scope model.Scope, tr timeRange, h *History) (EndpointUsage, error) {
	query := &postgres.UsageQuery{Scope: scope, Spans: tr.spans(postgres.Days)}
	groups, err := q.Groups(ctx, query, model.ByEndpoint, maxShownEndpoints)
	if err != nil || len(groups) == 0 {
		return EndpointUsage{}, err
	}
	total := model.Group{Tally: h.Tally, Units: h.Units}
	if !tr.Start.Equal(h.From) {
		if total, err = q.Total(ctx, query); err != nil {
			return EndpointUsage{}, err
		}
	}
	return EndpointUsage{Period: tr.Period, Groups: model.FitGroups(groups, total), Total: total}, nil
}
