package usage

import (
	"cmp"
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// saveDetails writes each grain of the breakdowns, for each scope and for everyone.
func (f *fold) saveDetails(ctx context.Context) error {
	slices.SortFunc(f.endpoints.rows, func(a, b row[endpointKey]) int { return compareScopes(a.Key.Scope, b.Key.Scope) })
	w := newDetailWriter(f.tx.AddDetails)
	for _, r := range f.minutes.rows {
		w.addUnits(postgres.DetailKey{Scope: r.Key.Scope, Grain: postgres.Minutes, Start: r.Key.At}, r.Key.Day, r.Sum.Units)
		if err := w.writeIfFull(ctx); err != nil {
			return err
		}
	}
	for _, grain := range []postgres.Grain{postgres.Hours, postgres.Days} {
		for _, r := range f.endpoints.rows {
			w.addSum(r.Key.detailKey(grain), r.Key.Day, &r.Sum)
			if err := w.writeIfFull(ctx); err != nil {
				return err
			}
		}
	}
	return w.write(ctx)
}

// saveLabels writes each grain of the breakdown by label, in which a check has a row for each of its labels.
func (f *fold) saveLabels(ctx context.Context) error {
	slices.SortFunc(f.labels.rows, func(a, b row[labelKey]) int { return compareScopes(a.Key.Details.Scope, b.Key.Details.Scope) })
	w := newDetailWriter(f.tx.AddLabelDetails)
	for _, grain := range []postgres.Grain{postgres.Hours, postgres.Days} {
		for _, r := range f.labels.rows {
			key := r.Key.Details.detailKey(grain)
			for label := range r.Key.Labels.All() {
				key.Label = postgres.DetailLabel{Label: label, Others: r.Key.othersOf(label)}
				w.addSum(key, r.Key.Details.Day, &r.Sum)
			}
			if err := w.writeIfFull(ctx); err != nil {
				return err
			}
		}
	}
	return w.write(ctx)
}

// compareScopes gives the order in which an account's rows share pages, which makes both writing and reading them faster.
func compareScopes(a, b model.Scope) int {
	return cmp.Or(cmp.Compare(a.AccountID, b.AccountID), cmp.Compare(a.KeyID, b.KeyID))
}

func (k *endpointKey) detailKey(grain postgres.Grain) postgres.DetailKey {
	return postgres.DetailKey{Scope: k.Scope, Grain: grain, Start: k.Hour, Endpoint: k.Endpoint, Rule: k.Rule, DecidedPlan: model.Fold(k.Plan)}
}

func (k *labelKey) othersOf(label model.Label) model.LabelSet {
	if k.IsSplit {
		return postgres.OthersNotKept
	}
	return k.Labels.Without(label)
}

// detailWriter sums rows of breakdowns. It writes them in parts, since units multiply their number.
type detailWriter struct {
	store   func(context.Context, []postgres.DetailRow) error
	rows    []postgres.DetailRow
	indexes map[postgres.DetailKey]int
}

func newDetailWriter(store func(context.Context, []postgres.DetailRow) error) *detailWriter {
	return &detailWriter{store: store, indexes: map[postgres.DetailKey]int{}}
}

func (w *detailWriter) addSum(key postgres.DetailKey, day int64, amounts *sum) {
	w.add(key, day, amounts.Requests, amounts.Cost)
	w.addUnits(key, day, amounts.Units)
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
	err := w.store(ctx, w.rows)
	w.rows = w.rows[:0]
	clear(w.indexes)
	return err
}
