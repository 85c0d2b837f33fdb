package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// limitNames renames the endpoints and units beyond each day's bounds to [model.Other].
func (f *fold) limitNames(ctx context.Context) error {
	days := map[postgres.OwnerDay]bool{}
	for _, r := range f.endpoints.rows {
		if r.Key.Endpoint != "" || len(r.Sum.Units) > 0 {
			days[ownerDay(r.Key.Scope, r.Key.Day)] = true
		}
	}
	for _, r := range f.minutes.rows {
		if len(r.Sum.Units) > 0 {
			days[ownerDay(r.Key.Scope, r.Key.Day)] = true
		}
	}
	kept, err := f.tx.KeptNames(ctx, slices.Collect(maps.Keys(days)))
	if err != nil {
		return err
	}

	changed := map[postgres.OwnerDay]*postgres.KeptNames{}
	limit := func(day postgres.OwnerDay, name *string, names *[]string, limit int) {
		count := len(*names)
		if *name != model.Other && !admit(names, *name, limit) {
			*name = model.Other
		}
		if len(*names) > count {
			changed[day] = kept[day]
		}
	}
	limitUnits := func(day postgres.OwnerDay, units []unitAmount) {
		for i := range units {
			limit(day, &units[i].Unit, &kept[day].Units, model.MaxUnitsPerDay)
		}
	}
	for i, r := range f.endpoints.rows {
		day := ownerDay(r.Key.Scope, r.Key.Day)
		if r.Key.Endpoint != "" {
			limit(day, &f.endpoints.rows[i].Key.Endpoint, &kept[day].Endpoints, model.MaxEndpointsPerDay)
		}
		limitUnits(day, r.Sum.Units)
	}
	for _, r := range f.minutes.rows {
		limitUnits(ownerDay(r.Key.Scope, r.Key.Day), r.Sum.Units)
	}
	return f.tx.SaveKeptNames(ctx, changed)
}

// saveDetails writes each grain of the breakdowns, for each scope and for everyone.
func (f *fold) saveDetails(ctx context.Context) error {
	// In this order an account's rows share pages, which makes both writing and reading them faster.
	slices.SortFunc(f.endpoints.rows, func(a, b row[endpointKey]) int {
		return cmp.Or(cmp.Compare(a.Key.Scope.AccountID, b.Key.Scope.AccountID), cmp.Compare(a.Key.Scope.KeyID, b.Key.Scope.KeyID))
	})
	w := detailWriter{tx: f.tx, indexes: map[postgres.DetailKey]int{}}
	for _, r := range f.minutes.rows {
		w.addUnits(postgres.DetailKey{Scope: r.Key.Scope, Grain: postgres.Minutes, Start: r.Key.At}, r.Key.Day, r.Sum.Units)
		if err := w.writeIfFull(ctx); err != nil {
			return err
		}
	}
	for _, grain := range []postgres.Grain{postgres.Hours, postgres.Days} {
		for _, r := range f.endpoints.rows {
			key := postgres.DetailKey{
				Scope: r.Key.Scope, Grain: grain, Start: r.Key.Hour, Endpoint: r.Key.Endpoint, Rule: r.Key.Rule, DecidedPlan: model.Fold(r.Key.Plan),
			}
			w.add(key, r.Key.Day, r.Sum.Requests, r.Sum.Cost)
			w.addUnits(key, r.Key.Day, r.Sum.Units)
			if err := w.writeIfFull(ctx); err != nil {
				return err
			}
		}
	}
	return w.write(ctx)
}

// detailWriter sums rows of breakdowns. It writes them in parts, since units multiply their number.
type detailWriter struct {
	tx      postgres.UsageTx
	rows    []postgres.DetailRow
	indexes map[postgres.DetailKey]int
}

// add adds to the rows of the key's scope and of everyone that contain the key's Start.
func (w *detailWriter) add(key postgres.DetailKey, day, requests, amount int64) {
	everyone := key
	key.Start = rowStart(key.Grain, key.Start, day)
	everyone.Scope, everyone.Start = model.Scope{}, rowStart(key.Grain, everyone.Start, 0)
	for _, key := range []postgres.DetailKey{key, everyone} {
		i, known := w.indexes[key]
		if !known {
			i = len(w.rows)
			w.indexes[key], w.rows = i, append(w.rows, postgres.DetailRow{DetailKey: key})
		}
		w.rows[i].Requests += requests
		w.rows[i].Amount = model.AddCost(w.rows[i].Amount, amount)
	}
}

func (w *detailWriter) addUnits(key postgres.DetailKey, day int64, units []unitAmount) {
	for _, unit := range units {
		key.Unit = unit.Unit
		w.add(key, day, 0, unit.Amount)
	}
}

func (w *detailWriter) writeIfFull(ctx context.Context) error {
	if len(w.rows) < postgres.RowsPerStatement {
		return nil
	}
	return w.write(ctx)
}

func (w *detailWriter) write(ctx context.Context) error {
	err := w.tx.AddDetails(ctx, w.rows)
	w.rows = w.rows[:0]
	clear(w.indexes)
	return err
}
