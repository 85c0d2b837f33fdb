package usage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// saveBillingPeriods adds each row to the billing period that contains it. The first row of a period
// records its bounds. Usage that arrives after its period became final goes to the running one.
func (f *fold) saveBillingPeriods(ctx context.Context) error {
	recorded, err := f.tx.BillingPeriods(ctx, slices.Collect(maps.Keys(f.accounts)), model.Period{})
	if err != nil {
		return err
	}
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
		at, month := time.Unix(r.Key.At, 0), model.Period{Start: time.Unix(r.Key.MonthStart, 0), End: time.Unix(r.Key.MonthEnd, 0)}
		if finalUntil := recorded[id].FinalUntil(); at.Before(finalUntil) {
			at = model.Later(f.now, finalUntil)
			month, r = model.MonthAt(f.accounts[id].Calendar(), at), withoutMetered(r)
		}
		index := slices.IndexFunc(recorded[id], func(p model.BillingPeriod) bool { return p.Contains(at) })
		if index < 0 {
			index, recorded[id] = len(recorded[id]), append(recorded[id], recorded[id].At(at, month))
		}
		addToPeriod(&recorded[id][index], &r)
		changed[periodIndex{id, index}] = true
	}

	periods := make([]postgres.AccountPeriod, 0, len(changed))
	for p := range changed {
		periods = append(periods, postgres.AccountPeriod{AccountID: p.accountID, BillingPeriod: recorded[p.accountID][p.index]})
	}
	return f.tx.SaveBillingPeriods(ctx, periods)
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
