package usage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// saveDetails writes the breakdowns, for each scope and for everyone. A check has a row for each of its labels.
func (f *fold) saveDetails(ctx context.Context) error {
	w := detailWriter{tx: f.tx, indexes: map[postgres.DetailKey]int{}}
	for _, r := range f.minutes.rows {
		if len(r.Sum.Units) == 0 {
			continue
		}
		key := postgres.DetailKey{Scope: r.Key.Scope, Grain: postgres.Minutes, Start: r.Key.At, Day: r.Key.Day, InDetails: true}
		if err := w.add(ctx, key, &sum{Units: r.Sum.Units}); err != nil {
			return err
		}
	}
	slices.SortFunc(f.endpoints.rows, func(a, b row[endpointKey]) int { return compareScopes(a.Key.Scope, b.Key.Scope) })
	for _, r := range f.endpoints.rows {
		if err := w.add(ctx, r.Key.detailKey(), &r.Sum); err != nil {
			return err
		}
	}
	slices.SortFunc(f.labels.rows, func(a, b row[labelKey]) int { return compareScopes(a.Key.Details.Scope, b.Key.Details.Scope) })
	for _, r := range f.labels.rows {
		key := r.Key.Details.detailKey()
		key.InDetails = !r.Key.IsSplit
		for label := range r.Key.Labels.All() {
			key.Label = postgres.DetailLabel{Label: label, Others: r.Key.othersOf(label)}
			if err := w.add(ctx, key, &r.Sum); err != nil {
				return err
			}
			key.InDetails = false // Only the first label's row counts there, so that a check counts once.
		}
	}
	if err := w.write(ctx); err != nil {
		return err
	}
	// This keeps up with the rows that folds add, and a small fold, for which a read may wait, stays small.
	return f.tx.RollUpDetails(ctx, f.now, 2*w.written)
}

// compareScopes gives the order in which an account's rows share pages, which makes both writing and reading them faster.
func compareScopes(a, b model.Scope) int {
	return cmp.Or(cmp.Compare(a.AccountID, b.AccountID), cmp.Compare(a.KeyID, b.KeyID))
}

func (k *endpointKey) detailKey() postgres.DetailKey {
	return postgres.DetailKey{
		Scope: k.Scope, Grain: postgres.Hours, Start: k.Hour, Day: k.Day,
		Endpoint: k.Endpoint, Rule: k.Rule, DecidedPlan: model.Fold(k.Plan), InDetails: true,
	}
}

func (k *labelKey) othersOf(label model.Label) model.LabelSet {
	if k.IsSplit {
		return postgres.OthersNotKept
	}
	return k.Labels.Without(label)
}

// detailWriter sums rows of breakdowns. It writes them in parts, since labels multiply their number.
type detailWriter struct {
	tx      postgres.UsageTx
	rows    []postgres.DetailRow
	indexes map[postgres.DetailKey]int
	written int
}

// add adds to the rows of the key's scope and of everyone that contain the key's Start. The key's Day is
// the start of the scope's day. It sorts the units.
func (w *detailWriter) add(ctx context.Context, key postgres.DetailKey, amounts *sum) error {
	slices.SortFunc(amounts.Units, func(a, b unitAmount) int { return strings.Compare(a.Unit, b.Unit) })
	names := make([]string, len(amounts.Units))
	for i, unit := range amounts.Units {
		names[i] = unit.Unit
	}
	key.Units = strings.Join(names, " ")
	w.addToRow(key, amounts)
	key.Scope, key.Day = model.Scope{}, 0
	w.addToRow(key, amounts)
	if len(w.rows) < postgres.RowsPerStatement {
		return nil
	}
	return w.write(ctx)
}

func (w *detailWriter) addToRow(key postgres.DetailKey, amounts *sum) {
	key.Start, key.Day = rowStart(key.Grain, key.Start, key.Day), rowStart(postgres.Days, key.Start, key.Day)
	i, known := w.indexes[key]
	if !known {
		i = len(w.rows)
		w.indexes[key] = i
		w.rows = append(w.rows, postgres.DetailRow{DetailKey: key, Amounts: make([]int64, len(amounts.Units))})
	}
	r := &w.rows[i]
	r.Requests += amounts.Requests
	r.Cost = model.AddCost(r.Cost, amounts.Cost)
	for j, unit := range amounts.Units {
		r.Amounts[j] = model.AddCost(r.Amounts[j], unit.Amount)
	}
}

func (w *detailWriter) write(ctx context.Context) error {
	err := w.tx.AddDetails(ctx, w.rows)
	w.written += len(w.rows)
	w.rows = w.rows[:0]
	clear(w.indexes)
	return err
}
