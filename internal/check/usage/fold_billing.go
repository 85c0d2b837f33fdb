package usage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// saveBilling adds the rows to the billing periods that contain them.
func (f *fold) saveBilling(ctx context.Context) error {
	recorded, err := f.tx.BillingPeriods(ctx, slices.Collect(maps.Keys(f.accounts)), model.Period{})
	if err != nil {
		return err
	}
	if err := f.saveBillingPeriods(ctx, recorded); err != nil {
		return err
	}
	return f.saveBillingLabels(ctx, recorded)
}

// billedRow returns the period that a row is billed in, and the part of the row that counts there.
// Usage that arrives after its period became final goes to the running one.
func (f *fold) billedRow(recorded model.RecordedPeriods, r row[minuteKey]) (model.BillingPeriod, row[minuteKey]) {
	at, month := time.Unix(r.Key.At, 0), model.Period{Start: time.Unix(r.Key.MonthStart, 0), End: time.Unix(r.Key.MonthEnd, 0)}
	if finalUntil := recorded.FinalUntil(); at.Before(finalUntil) {
		at = model.Later(f.now, finalUntil)
		month = model.MonthAt(f.accounts[r.Key.Scope.AccountID].Calendar(), at)
		r = withoutMetered(r)
	}
	return recorded.At(at, month), r
}

// saveBillingPeriods adds the totals. The first row of a period records its bounds, in recorded too.
func (f *fold) saveBillingPeriods(ctx context.Context, recorded map[int64]model.RecordedPeriods) error {
	type periodIndex struct {
		accountID int64
		index     int
	}
	changed := map[periodIndex]bool{}
	for _, r := range f.minutes.rows {
		id := r.Key.Scope.AccountID
		if id == 0 {
			continue
		}
		period, billed := f.billedRow(recorded[id], r)
		index := slices.IndexFunc(recorded[id], func(p model.BillingPeriod) bool { return p.Start.Equal(period.Start) })
		if index < 0 {
			index = len(recorded[id])
			recorded[id] = append(recorded[id], period)
		}
		addToPeriod(&recorded[id][index], &billed)
		changed[periodIndex{id, index}] = true
	}

	periods := make([]postgres.AccountPeriod, 0, len(changed))
	for p := range changed {
		periods = append(periods, postgres.AccountPeriod{AccountID: p.accountID, BillingPeriod: recorded[p.accountID][p.index]})
	}
	return f.tx.SaveBillingPeriods(ctx, periods)
}

// saveBillingLabels adds each label's share. As with the totals, a final period gains nothing.
func (f *fold) saveBillingLabels(ctx context.Context, recorded map[int64]model.RecordedPeriods) error {
	tallies := map[postgres.BillingLabelKey]model.Tally{}
	add := func(key postgres.BillingLabelKey, tally model.Tally) {
		tally.Add(tallies[key])
		tallies[key] = tally
	}
	for _, r := range f.labels.rows {
		id := r.Key.Details.Scope.AccountID
		if id == 0 {
			continue
		}
		period, billed := f.billedRow(recorded[id], row[minuteKey]{Sum: r.Sum, Key: minuteKey{
			Scope: r.Key.Details.Scope, At: r.Key.Details.Hour, MonthStart: r.Key.MonthStart, MonthEnd: r.Key.MonthEnd, Metered: r.Key.Metered,
		}})
		checks := model.Tally{Allowed: billed.Sum.Requests, Cost: billed.Sum.Cost}
		if r.Key.Details.Rule != "" {
			checks = model.Tally{Refused: billed.Sum.Requests}
		}
		for label := range r.Key.Labels.All() {
			key := postgres.BillingLabelKey{PeriodID: postgres.PeriodID{AccountID: id, Start: period.Start.Unix()}, Label: label}
			add(key, checks)
			for _, unit := range billed.Sum.Units {
				key.Unit = unit.Unit
				add(key, model.Tally{Cost: unit.Amount})
			}
		}
	}
	rows := make([]postgres.BillingLabelRow, 0, len(tallies))
	for key, tally := range tallies {
		rows = append(rows, postgres.BillingLabelRow{BillingLabelKey: key, Tally: tally})
	}
	return f.tx.AddBillingLabels(ctx, rows)
}

// withoutMetered drops what a meter has counted, since that reaches the bill without history.
func withoutMetered(r row[minuteKey]) row[minuteKey] {
	if r.Key.Metered {
		r.Sum = sum{Units: slices.DeleteFunc(slices.Clone(r.Sum.Units), func(u unitAmount) bool { return u.Metered })}
	}
	return r
}

func addToPeriod(period *model.BillingPeriod, r *row[minuteKey]) {
	if r.Key.Rule != "" {
		period.Refused += r.Sum.Requests
		return
	}
	period.Add(model.Tally{Allowed: r.Sum.Requests, Cost: r.Sum.Cost})
	metered := &period.Metered
	metered.UncertainRefusals += r.Sum.UncertainRefusals
	if r.Key.Metered {
		metered.Allowed += r.Sum.Requests
		metered.Cost = model.AddCost(metered.Cost, r.Sum.Cost)
	}
	if r.Key.Metered && !r.Key.Unconfirmed {
		metered.Confirmed += r.Sum.Requests
		metered.Corrections += r.Sum.Corrections
	}
	for _, unit := range r.Sum.Units {
		period.Units.Add(unit.Unit, unit.Amount)
		if unit.Metered {
			metered.Units.Add(unit.Unit, unit.Amount)
		}
	}
}
