package report

import (
	"context"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxShownLabelValues fits all of one day's values, and [model.Other].
const maxShownLabelValues = model.MaxLabelValuesPerDay + 1

// LabelUsage is a subject's usage by each of its labels. It is kept by the hour, so it may start before
// the history of the same period. It is the zero value if none of the usage has a label.
type LabelUsage struct {
	model.Period
	// Labels are the most used ones, at most [model.MaxLabelNamesPerDay], sorted by name.
	Labels []LabelGroups
	Total  model.Group
}

// LabelGroups is the usage by the values of one label.
type LabelGroups struct {
	Name string
	// Groups are largest first, and add up to the total.
	Groups []model.Group
}

// LabelUsage returns a subject's usage by label, in at most two queries.
func (r *Report) LabelUsage(ctx context.Context, subject Subject, period model.Period) (usage LabelUsage, _ error) {
	hourly := r.wholeHours(period, subject)
	query := &postgres.UsageQuery{Scope: subject.scope(), Spans: hourly.spans(postgres.Days)}
	err := r.DB.Snapshot(ctx, func(q postgres.Queries) error {
		groups, err := q.LabelGroups(ctx, query, model.MaxLabelNamesPerDay, maxShownLabelValues)
		if err != nil || len(groups) == 0 {
			return err
		}
		total, err := q.Total(ctx, query)
		usage = LabelUsage{Period: hourly.Period, Labels: groupsByLabel(groups, total), Total: total}
		return err
	})
	return usage, err
}

func groupsByLabel(all []postgres.LabelGroup, total model.Group) (labels []LabelGroups) {
	byName := map[string][]model.Group{}
	for _, group := range all {
		byName[group.Label] = append(byName[group.Label], group.Group)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		labels = append(labels, LabelGroups{Name: name, Groups: model.FitGroups(byName[name], total)})
	}
	return labels
}
