package usage

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// limitNames renames the endpoints and units beyond each day's bounds to [model.Other].
func (f *fold) limitNames(ctx context.Context) error {
	var days []postgres.OwnerDay
	indexes := map[postgres.OwnerDay]int{}
	for i := range f.endpoints.rows { // Every check is in one of these rows.
		r := &f.endpoints.rows[i]
		day := ownerDay(r.Key.Scope, r.Key.Day)
		if _, known := indexes[day]; !known && (r.Key.Endpoint != "" || len(r.Sum.Units) > 0) {
			indexes[day], days = len(days), append(days, day)
		}
	}
	if len(days) == 0 {
		return nil
	}
	kept, err := f.tx.KeptNames(ctx, days)
	if err != nil {
		return err
	}

	changed := map[postgres.OwnerDay]*postgres.KeptNames{}
	limit := func(day postgres.OwnerDay, endpoint *string, units []unitAmount) {
		names := &kept[indexes[day]]
		before := len(names.Endpoints) + len(names.Units)
		limitName(endpoint, &names.Endpoints, model.MaxEndpointsPerDay)
		for i := range units {
			limitName(&units[i].Unit, &names.Units, model.MaxUnitsPerDay)
		}
		if len(names.Endpoints)+len(names.Units) > before {
			changed[day] = names
		}
	}
	for i := range f.endpoints.rows {
		r := &f.endpoints.rows[i]
		limit(ownerDay(r.Key.Scope, r.Key.Day), &r.Key.Endpoint, r.Sum.Units)
	}
	for _, r := range f.minutes.rows {
		limit(ownerDay(r.Key.Scope, r.Key.Day), new(string), r.Sum.Units)
	}
	return f.tx.SaveKeptNames(ctx, changed)
}

func limitName(name *string, kept *[]string, limit int) {
	if *name != "" && *name != model.Other && !admit(kept, *name, limit) {
		*name = model.Other
	}
}

// saveDetails writes each grain of the breakdowns, for each scope and for everyone.
func (f *fold) saveDetails(ctx context.Context) error {
	var details table[postgres.DetailKey]
	add := func(key postgres.DetailKey, day int64, amounts sum) {
		at := key.Start
		key.Start = rowStart(key.Grain, at, day)
		details.add(key, &amounts)
		key.Scope, key.Start = model.Scope{}, rowStart(key.Grain, at, 0)
		details.add(key, &amounts)
	}
	addUnits := func(key postgres.DetailKey, day int64, units []unitAmount) {
		for _, unit := range units {
			key.Unit = unit.Unit
			add(key, day, sum{Cost: unit.Amount})
		}
	}
	for _, r := range f.minutes.rows {
		addUnits(postgres.DetailKey{Scope: r.Key.Scope, Grain: postgres.Minutes, Start: r.Key.At}, r.Key.Day, r.Sum.Units)
	}
	for _, grain := range []postgres.Grain{postgres.Hours, postgres.Days} {
		for _, r := range f.endpoints.rows {
			key := postgres.DetailKey{
				Scope: r.Key.Scope, Grain: grain, Start: r.Key.Hour, Endpoint: r.Key.Endpoint, Rule: r.Key.Rule, DecidedPlan: model.Fold(r.Key.Plan),
			}
			add(key, r.Key.Day, sum{Requests: r.Sum.Requests, Cost: r.Sum.Cost})
			addUnits(key, r.Key.Day, r.Sum.Units)
		}
	}

	rows := make([]postgres.DetailRow, len(details.rows))
	for i, r := range details.rows {
		rows[i] = postgres.DetailRow{DetailKey: r.Key, Requests: r.Sum.Requests, Amount: r.Sum.Cost}
	}
	return f.tx.AddDetails(ctx, rows)
}
