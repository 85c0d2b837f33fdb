package usage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// fold sums batches, and adds the sums to the tables that are read, in one transaction.
type fold struct {
	tx  postgres.UsageTx
	now time.Time

	minutes   table[minuteKey]
	endpoints table[endpointKey]
	labels    table[labelKey]
	shadows   table[shadowKey]
	callers   map[callerRow]model.Tally // by rows without a tally
	refusals  []refusalRow
	denials   []denialRow

	accounts map[int64]*model.Account
}

func (f *fold) add(b *batch) {
	f.minutes.addAll(b.Minutes)
	f.endpoints.addAll(b.Endpoints)
	f.labels.addAll(b.Labels)
	f.shadows.addAll(b.Shadows)
	f.refusals = append(f.refusals, b.Refusals...)
	f.denials = append(f.denials, b.Denials...)
	if f.callers == nil {
		f.callers = make(map[callerRow]model.Tally, len(b.Callers))
	}
	for _, caller := range b.Callers {
		tally := caller.Tally
		caller.Tally = model.Tally{}
		tally.Add(f.callers[caller])
		f.callers[caller] = tally
	}
}

func (f *fold) save(ctx context.Context) error {
	if err := f.loadAccounts(ctx); err != nil {
		return err
	}
	if err := f.saveTotals(ctx); err != nil {
		return err
	}
	f.dropDeletedAccounts()
	for _, step := range []func(context.Context) error{
		f.limitNames, f.saveDetails, f.saveBilling, f.saveShadows, f.saveCallers, f.saveRefusals, f.saveDenials,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// loadAccounts sees every deletion so far, and holds off later ones, because they take the same lock.
func (f *fold) loadAccounts(ctx context.Context) error {
	ids := map[int64]bool{}
	for i := range f.minutes.rows {
		ids[f.minutes.rows[i].Key.Scope.AccountID] = true
	}
	for i := range f.denials {
		ids[f.denials[i].Scope.AccountID] = true
	}
	accounts, err := f.tx.AccountsWithIDs(ctx, slices.Collect(maps.Keys(ids)))
	f.accounts = make(map[int64]*model.Account, len(accounts))
	for i := range accounts {
		f.accounts[accounts[i].ID] = &accounts[i]
	}
	return err
}

func (f *fold) isDeleted(accountID int64) bool {
	return accountID != 0 && f.accounts[accountID] == nil
}

// dropDeletedAccounts leaves the tables' indexes stale, so nothing may be added afterwards.
func (f *fold) dropDeletedAccounts() {
	f.minutes.rows = slices.DeleteFunc(f.minutes.rows, func(r row[minuteKey]) bool { return f.isDeleted(r.Key.Scope.AccountID) })
	f.endpoints.rows = slices.DeleteFunc(f.endpoints.rows, func(r row[endpointKey]) bool { return f.isDeleted(r.Key.Scope.AccountID) })
	f.labels.rows = slices.DeleteFunc(f.labels.rows, func(r row[labelKey]) bool { return f.isDeleted(r.Key.Details.Scope.AccountID) })
	f.shadows.rows = slices.DeleteFunc(f.shadows.rows, func(r row[shadowKey]) bool { return f.isDeleted(r.Key.AccountID) })
	f.refusals = slices.DeleteFunc(f.refusals, func(r refusalRow) bool { return f.isDeleted(r.Scope.AccountID) })
	f.denials = slices.DeleteFunc(f.denials, func(r denialRow) bool { return f.isDeleted(r.Scope.AccountID) })
	maps.DeleteFunc(f.callers, func(r callerRow, _ model.Tally) bool { return f.isDeleted(r.Scope.AccountID) })
}

// saveTotals counts a deleted account's checks too, but only in everyone's rows.
func (f *fold) saveTotals(ctx context.Context) error {
	var totals table[minuteKey]
	for i := range f.minutes.rows {
		key, amounts := &f.minutes.rows[i].Key, sum{Requests: f.minutes.rows[i].Sum.Requests, Cost: f.minutes.rows[i].Sum.Cost}
		minute := rowStart(postgres.Minutes, key.At, 0)
		totals.add(minuteKey{At: minute, Rule: key.Rule}, &amounts)
		if !f.isDeleted(key.Scope.AccountID) {
			totals.add(minuteKey{Scope: key.Scope, At: minute, Day: key.Day, Rule: key.Rule}, &amounts)
		}
	}
	rows := make([]postgres.UsageRow, len(totals.rows))
	for i, r := range totals.rows {
		rows[i] = postgres.UsageRow{
			Scope: r.Key.Scope, Minute: time.Unix(r.Key.At, 0), Day: time.Unix(r.Key.Day, 0), Rule: r.Key.Rule, Requests: r.Sum.Requests, Cost: r.Sum.Cost,
		}
	}
	return f.tx.AddUsage(ctx, rows)
}

// rowStart is [postgres.Grain.RowStart] in Unix seconds. Everyone's rows have the day 0.
func rowStart(grain postgres.Grain, at, day int64) int64 {
	return grain.RowStart(time.Unix(at, 0), time.Unix(day, 0)).Unix()
}

func (f *fold) saveShadows(ctx context.Context) error {
	rows := make([]postgres.ShadowRow, len(f.shadows.rows))
	for i, r := range f.shadows.rows {
		rows[i] = postgres.ShadowRow{
			AccountID: r.Key.AccountID, Minute: time.Unix(r.Key.Minute, 0), Day: time.Unix(r.Key.Day, 0), VersionID: r.Key.VersionID,
			WouldRefuse: r.Key.WouldRefuse, Plan: r.Key.Plan, FirstRule: r.Key.FirstRule, Requests: r.Sum.Requests,
		}
	}
	return f.tx.AddShadowTallies(ctx, rows)
}

func (f *fold) saveCallers(ctx context.Context) error {
	rows := make([]postgres.CallerRow, 0, len(f.callers))
	for r, tally := range f.callers {
		day := model.Period{Start: time.Unix(r.Day, 0), End: time.Unix(r.DayEnd, 0)}
		rows = append(rows, postgres.CallerRow{Scope: r.Scope, Day: day, Kind: r.Kind, Name: r.Name, Tally: tally})
	}
	return f.tx.AddCallers(ctx, rows)
}
