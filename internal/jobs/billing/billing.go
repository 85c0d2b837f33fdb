// Package billing makes the lines of the bill from Redis's meters and Postgres's history, and stores
// each line once it is final. [model.LineSources.Line] has the arithmetic.
package billing

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/check/usage"
	"github.com/quotaline/quotaline/internal/jobs/checkpoint"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/limiter"
)

// accountsPerRead bounds the memory of a read, and how long closing periods holds up the usage history.
const accountsPerRead = 1000

// Service reads and closes billing periods. It is safe for concurrent use.
type Service struct {
	DB          *postgres.DB
	Limiter     *limiter.Limiter
	Recorder    *usage.Recorder
	Checkpoints *checkpoint.Manager
	Now         func() time.Time
	Log         *slog.Logger
}

// selector picks some of an account's periods.
type selector func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod

// entry is an account's selected periods, and what their lines are made from.
type entry struct {
	model.LineSources
	periods []model.BillingPeriod
	// recorded has the periods that the selector chose from, and balance is nil unless Redis supplied it.
	recorded model.RecordedPeriods
	balance  *limiter.Balance
}

// Export returns the chosen lines of every account, by name and then oldest first. They include every
// check that this instance has decided. Any line that is due becomes final first. If label is not
// empty, each line has the groups of that label.
func (s *Service) Export(ctx context.Context, choice model.BillingChoice, label string) ([]model.BillingLine, error) {
	if err := s.sync(ctx); err != nil {
		return nil, err
	}
	all, err := s.DB.AllAccounts(ctx)
	if err != nil {
		return nil, err
	}
	now := s.Now()
	chosen := func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return choice.Select(account, recorded, now)
	}
	lines := make([]model.BillingLine, 0, len(all))
	for accounts := range slices.Chunk(all, accountsPerRead) {
		if err := s.closeDue(ctx, accounts); err != nil && !errors.Is(err, errMetersUnavailable) {
			return nil, err
		}
		entries, err := s.readWithMoney(ctx, s.DB.Queries, accounts, choice.SearchRange(now), chosen)
		if err != nil {
			return nil, err
		}
		exported, err := s.exportedLines(ctx, entries, label, now)
		if err != nil {
			return nil, err
		}
		lines = append(lines, exported...)
	}
	return lines, nil
}

// exportedLines returns the entries' lines, with what only an export adds to them.
func (s *Service) exportedLines(ctx context.Context, entries []entry, label string, now time.Time) (lines []model.BillingLine, _ error) {
	var periods []postgres.PeriodID
	for i := range entries {
		e := &entries[i]
		for n, line := range e.lines(now) {
			line.MeteredUnits = slices.Collect(maps.Keys(e.periods[n].Metered.Units))
			lines, periods = append(lines, line), append(periods, postgres.PeriodID{AccountID: e.Account.ID, Start: line.Start.Unix()})
		}
	}
	if label == "" {
		return lines, nil
	}
	groups, err := s.DB.BillingGroups(ctx, periods, label)
	for i := range lines {
		lines[i].Groups = model.FitGroups(groups[i], model.Group{Tally: lines[i].Tally, Units: lines[i].Units})
	}
	return lines, err
}

// sync stores what this instance knows, and the bill depends on.
func (s *Service) sync(ctx context.Context) error {
	_ = s.Limiter.FlushDue(context.WithoutCancel(ctx)) // If Redis is down, the lines say so.
	return cmp.Or(s.Recorder.Sync(ctx), s.Checkpoints.Save(ctx), s.recordOlderRelease(ctx))
}

// RunningTotals returns each account's total in its running period, in order.
func (s *Service) RunningTotals(ctx context.Context, accounts []model.Account) ([]model.BillingTotal, error) {
	now := s.Now()
	entries, err := s.read(ctx, s.DB.Queries, accounts, model.Period{Start: now, End: now}, runningAt(now))
	totals := make([]model.BillingTotal, len(entries))
	for i := range entries {
		totals[i] = entries[i].lines(now)[0].BillingTotal
	}
	return totals, err
}

// RunningLine returns the line of an account's running period.
func (s *Service) RunningLine(ctx context.Context, account *model.Account) (model.BillingLine, error) {
	now := s.Now()
	entries, err := s.read(ctx, s.DB.Queries, []model.Account{*account}, model.Period{Start: now, End: now}, runningAt(now))
	if err != nil {
		return model.BillingLine{}, err
	}
	return entries[0].lines(now)[0], nil
}

// RunningPeriod returns an account's running period, without asking Redis.
func (s *Service) RunningPeriod(ctx context.Context, account *model.Account) (model.Period, error) {
	return s.PeriodAt(ctx, account, s.Now())
}

// PeriodAt returns an account's billing period that contains t.
func (s *Service) PeriodAt(ctx context.Context, account *model.Account, t time.Time) (model.Period, error) {
	recorded, err := s.DB.BillingPeriods(ctx, []int64{account.ID}, model.MonthAt(account.Calendar(), t))
	return runningAt(t)(account, recorded[account.ID])[0].Period, err
}

func runningAt(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		return []model.BillingPeriod{recorded.At(now, model.MonthAt(account.Calendar(), now))}
	}
}

// Totals returns the totals of an account's periods that have usage, newest first.
func (s *Service) Totals(ctx context.Context, account *model.Account) (totals []model.BillingTotal, _ error) {
	now := s.Now()
	entries, err := s.read(ctx, s.DB.Queries, []model.Account{*account}, model.Period{End: now}, allUntil(now))
	if err != nil {
		return nil, err
	}
	for _, line := range slices.Backward(entries[0].lines(now)) {
		if line.Tally != (model.Tally{}) {
			totals = append(totals, line.BillingTotal)
		}
	}
	return totals, nil
}

func allUntil(now time.Time) selector {
	return func(account *model.Account, recorded model.RecordedPeriods) []model.BillingPeriod {
		final := slices.DeleteFunc(slices.Clone(recorded), func(p model.BillingPeriod) bool { return p.Final == nil })
		return append(final, recorded.NotFinal(account, now)...)
	}
}

func (e *entry) lines(now time.Time) []model.BillingLine {
	lines := make([]model.BillingLine, len(e.periods))
	for i := range e.periods {
		lines[i] = e.Line(&e.periods[i], now)
	}
	return lines
}

// read returns an entry for each account. The selector gets the periods that overlap within, and all that
// are not final. If Redis cannot be read, the entries say so, and that is no error.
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

func idsOf(accounts []model.Account) []int64 {
	ids := make([]int64, len(accounts))
	for i := range accounts {
		ids[i] = accounts[i].ID
	}
	return ids
}

// openEntries returns the entries with a line that is not final, and the start of the earliest such line.
func (s *Service) openEntries(entries []entry) (open []*entry, since time.Time) {
	since = s.Now()
	for i := range entries {
		e := &entries[i]
		if first := slices.IndexFunc(e.periods, func(p model.BillingPeriod) bool { return p.Final == nil }); first >= 0 {
			open, since = append(open, e), model.Earlier(since, e.periods[first].Start)
		}
	}
	return open, since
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

// readMeters ignores errors, because checks and the probes already report a failing Redis.
func (s *Service) readMeters(ctx context.Context, entries []*entry) {
	var plain, credited []*entry
	for _, e := range entries {
		if e.Account.HasCredits {
			credited = append(credited, e)
		} else {
			plain = append(plain, e)
		}
	}
	meters, _ := s.Limiter.ReadMeters(ctx, limiterNamesOf(plain))
	for i, meter := range meters {
		plain[i].Meter, plain[i].MeterWasRead = meter, true
	}
	meters, balances, _ := s.Limiter.ReadMetersAndBalances(ctx, limiterNamesOf(credited))
	for i, meter := range meters {
		// A line must not become final while its balance is being restored.
		e := credited[i]
		e.Meter, e.balance, e.MeterWasRead = meter, balances[i], balances[i] != nil
		if e.balance == nil {
			s.Checkpoints.RestoreBalances(e.Account.ID)
		}
	}
}

// readSources fills in what Postgres has about the time since the earliest of the entries' periods.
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
