package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// For a rule that counts by a label, each value on a page takes one read of Redis, and an account may have thousands of
// values.
const (
	maxValuesPerLabel = 100
	maxValuesPerPage  = 400
)

// chooseValues adds to the readings the label values to read, and marks the meters that may have more values. The first
// reading is the page's subject. Any others are its keys, which need values for the rules per key.
func (r *Report) chooseValues(ctx context.Context, meters []Meter, readings []reading) error {
	subject := &readings[0]
	query := labelQuery(subject.owner, meters, r.Now(), limiter.PerAccount, limiter.PerKey)
	if len(query.Names) == 0 {
		return nil
	}
	used, err := r.usedLabels(ctx, query)
	if err != nil {
		return err
	}
	maxValues := query.Count - 1
	for _, each := range used {
		subject.addValue(each.Label)
	}
	for name, values := range r.namedValues(subject.owner, meters) {
		for _, value := range values[:min(len(values), maxValues+1)] {
			subject.addValue(model.Label{Name: name, Value: value})
		}
	}
	for i := range meters {
		meters[i].MoreValues = len(subject.values[meters[i].Rule.By]) > maxValues
	}
	for name, values := range subject.values {
		subject.values[name] = values[:min(len(values), maxValues)]
	}
	return r.chooseKeysValues(ctx, meters, subject.owner, readings[1:])
}

// chooseKeysValues gives each of an account's keys the values that it has used.
func (r *Report) chooseKeysValues(ctx context.Context, meters []Meter, account Subject, keys []reading) error {
	query := labelQuery(account, meters, r.Now(), limiter.PerKey)
	if len(query.Names) == 0 || len(keys) == 0 {
		return nil
	}
	query.ByKey = true
	used, err := r.usedLabels(ctx, query)
	counts := map[string]int{}
	for _, each := range used {
		counts[each.Name]++
		if i := slices.IndexFunc(keys, func(key reading) bool { return key.owner.scope().KeyID == each.KeyID }); i >= 0 {
			keys[i].addValue(each.Label)
		}
	}
	for i, meter := range meters {
		if meter.Rule.Per != limiter.PerKey {
			continue
		}
		by := meter.Rule.By
		meters[i].MoreValues = meter.MoreValues || counts[by] == query.Count
		// The values that no key has used are read for one key only, because they are empty for all.
		if j := slices.IndexFunc(keys, func(key reading) bool { return key.owner.labels()[by] == "" }); j >= 0 {
			named := slices.Sorted(maps.Keys(meter.Rule.Limits))
			for _, value := range named[:min(len(named), query.Count)] {
				keys[j].addValue(model.Label{Name: by, Value: value})
			}
		}
	}
	return err
}

// labelQuery asks for the used values of the labels that the meters count by, as far back as their windows reach. It
// covers only the rules whose Per is among the identities. It asks for one value more than a page reads, to learn
// whether there are more.
func labelQuery(subject Subject, meters []Meter, now time.Time, identities ...limiter.Per) postgres.LabelQuery {
	query, reach := postgres.LabelQuery{Scope: subject.scope(), Now: now}, day
	for _, meter := range meters {
		if meter.Rule.By == "" || !slices.Contains(identities, meter.Rule.Per) {
			continue
		}
		reach = max(reach, windowOf(&meter.Rule))
		query.Names = append(query.Names, meter.Rule.By)
	}
	slices.Sort(query.Names)
	query.Names = slices.Compact(query.Names)
	query.Since = now.Add(-reach - day) // A day's row starts up to a day before its usage.
	query.Count = min(maxValuesPerLabel, maxValuesPerPage/max(len(query.Names), 1)) + 1
	return query
}

// usedLabels caches an account's result, whose cost grows with its keys.
func (r *Report) usedLabels(ctx context.Context, query postgres.LabelQuery) ([]postgres.UsedLabel, error) {
	read := func(ctx context.Context) ([]postgres.UsedLabel, error) { return r.DB.UsedLabels(ctx, query) }
	switch {
	case query.Scope.KeyID != 0:
		return read(ctx)
	case query.ByKey:
		return r.labelsOfKeys.get(ctx, r.SlowQuery, query.Scope.AccountID, read)
	}
	return r.labelsOfAccounts.get(ctx, r.SlowQuery, query.Scope.AccountID, read)
}

// namedValues returns the values that the configuration names. A key gets only those of the plan,
// because its holder must not learn the labels of other keys.
func (r *Report) namedValues(subject Subject, meters []Meter) map[string][]string {
	if subject.Key() == nil {
		return r.Catalog.LabelValues(subject.found, r.Now())
	}
	var planRules []model.Rule
	for _, meter := range meters {
		if meter.Rule.By != "" {
			planRules = append(planRules, *subject.Plan().Rule(meter.Rule.Name))
		}
	}
	return listedValues(planRules, subject.labels())
}
