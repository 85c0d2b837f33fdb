package billing

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// entry is an account's selected periods, and what their lines are made from.
type entry struct {
	model.LineSources
	periods []model.BillingPeriod
	// recorded holds the periods that the selector chose from.
	recorded model.RecordedPeriods
	// balance is nil unless it was read from Redis.
	balance *limiter.Balance
}

func (e *entry) lines(now time.Time) []model.BillingLine {
	lines := make([]model.BillingLine, len(e.periods))
	for i := range e.periods {
		lines[i] = e.Line(&e.periods[i], now)
	}
	return lines
}

// read returns an entry for each account. The selector chooses among the periods that overlap within, and all that are
// not final. An unavailable Redis is not an error; MeterWasRead is then false.
func (s *Service) read(ctx context.Context, q postgres.Queries, accounts []model.Account, within model.Period, selected selector) ([]entry, error) {
	recorded, err := q.BillingPeriods(ctx, idsOf(accounts), within)
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(accounts))
	for i := range accounts {
		e := &entries[i]
		e.Account, e.recorded = &accounts[i], recorded[accounts[i].ID]
		e.periods = selected(e.Account, e.recorded)
	}
	open, since := s.openEntries(entries)
	if len(open) == 0 {
		return entries, nil
	}
	s.readMeters(ctx, open)
	return entries, readSources(ctx, q, open, since)
}

// openEntries returns the entries with a line that is not final, and the start of the earliest such line.
func (s *Service) openEntries(entries []entry) (open []*entry, since time.Time) {
	since = s.Now()
	for i := range entries {
		e := &entries[i]
		if first := slices.IndexFunc(e.periods, func(p model.BillingPeriod) bool { return p.Final == nil }); first >= 0 {
			open = append(open, e)
			since = model.Earlier(since, e.periods[first].Start)
		}
	}
	return open, since
}

// readMeters ignores errors, because checks and the probes already report a failing Redis.
func (s *Service) readMeters(ctx context.Context, entries []*entry) {
	var withoutCredits, withCredits []*entry
	for _, e := range entries {
		if e.Account.HasCredits {
			withCredits = append(withCredits, e)
		} else {
			withoutCredits = append(withoutCredits, e)
		}
	}
	meters, _ := s.Limiter.ReadMeters(ctx, limiterNamesOf(withoutCredits))
	for i, meter := range meters {
		withoutCredits[i].Meter, withoutCredits[i].MeterWasRead = meter, true
	}
	meters, balances, _ := s.Limiter.ReadMetersAndBalances(ctx, limiterNamesOf(withCredits))
	for i, meter := range meters {
		// A line must not become final while its balance is being restored.
		e := withCredits[i]
		e.Meter, e.balance, e.MeterWasRead = meter, balances[i], balances[i] != nil
		if e.balance == nil {
			s.Checkpoints.RestoreBalances(e.Account.ID)
		}
	}
}

// readSources adds the plans, plan changes, quotas and incidents since the start of the entries' earliest open period.
func readSources(ctx context.Context, q postgres.Queries, entries []*entry, since time.Time) error {
	ids := accountIDsOf(entries)
	versions, plansErr := q.Plans(ctx, model.ListParams{})
	moves, movesErr := q.PlanMoves(ctx, ids, since)
	quotas, quotasErr := q.CountedQuotas(ctx, ids, since)
	incidents, incidentsErr := q.Incidents(ctx, since)
	plans := make(map[string]*model.Plan, len(versions))
	for i := range versions {
		plans[model.Fold(versions[i].Name)] = &versions[i].Plan
	}
	for _, e := range entries {
		e.Plans, e.Moves, e.Quotas, e.Incidents = plans, moves[e.Account.ID], quotas[e.Account.ID], incidents
	}
	return cmp.Or(plansErr, movesErr, quotasErr, incidentsErr)
}

// readWithMoney is like [Service.read], for lines that also need their spend, balance and overage.
func (s *Service) readWithMoney(ctx context.Context, q postgres.Queries, accounts []model.Account, within model.Period, selected selector) ([]entry, error) {
	entries, err := s.read(ctx, q, accounts, within, selected)
	open, since := s.openEntries(entries)
	if err != nil || len(open) == 0 {
		return entries, err
	}
	ids := accountIDsOf(open)
	currency, currencyErr := q.Currency(ctx)
	allVersions, versionsErr := q.PlanVersionsSince(ctx, since)
	overrides, overridesErr := q.FormerOverrides(ctx, ids, since)
	credits, creditsErr := q.CreditsSince(ctx, ids, since)
	balances, balancesErr := q.Balances(ctx, ids)

	versions, spent := map[string][]model.PlanVersion{}, map[int64]int64{}
	for _, version := range allVersions {
		versions[model.Fold(version.Name)] = append(versions[model.Fold(version.Name)], version)
	}
	for _, stored := range balances {
		spent[stored.AccountID] = stored.Charged - stored.Refunded
	}
	for _, e := range open {
		id := e.Account.ID
		if e.balance != nil {
			spent[id] = e.balance.Spent()
		}
		e.Money = &model.MoneySources{
			Currency: currency, Versions: versions, FormerOverrides: overrides[id], Periods: e.recorded, Credits: credits[id], Spent: spent[id],
		}
	}
	return entries, cmp.Or(currencyErr, versionsErr, overridesErr, creditsErr, balancesErr)
}

func idsOf(accounts []model.Account) []int64 {
	ids := make([]int64, len(accounts))
	for i := range accounts {
		ids[i] = accounts[i].ID
	}
	return ids
}

func accountIDsOf(entries []*entry) []int64 {
	ids := make([]int64, len(entries))
	for i, e := range entries {
		ids[i] = e.Account.ID
	}
	return ids
}

func limiterNamesOf(entries []*entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = model.LimiterName(e.Account.ID)
	}
	return names
}
