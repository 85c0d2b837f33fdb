package billing

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// closeInterval can be long, because an export first closes the periods that it needs.
const closeInterval = time.Hour

var errMetersUnavailable = errors.New("the meters in Redis cannot be read")

// Run closes the periods that are due, and records the fleet's incidents, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(func() {
		periodic.Every(ctx, closeInterval, func() {
			if err := s.closeAll(ctx); err != nil && ctx.Err() == nil {
				s.Log.Error("cannot make billing periods final; will retry", "cause", err)
			}
		})
	})
	s.watchFleet(ctx)
}

// closeAll needs no leader, because a second instance finds nothing to close.
func (s *Service) closeAll(ctx context.Context) error {
	after := ""
	for {
		accounts, err := s.DB.AccountsAfter(ctx, after, accountsPerRead)
		if err != nil || len(accounts) == 0 {
			return err
		}
		if err := s.closeDue(ctx, accounts); err != nil {
			return err
		}
		after = accounts[len(accounts)-1].Name
	}
}

// closeAndRead is like [Service.readWithMoney], but first closes the periods that are due. While Redis is
// unavailable, those periods stay open.
func (s *Service) closeAndRead(ctx context.Context, accounts []model.Account, within model.Period, selected selector) ([]entry, error) {
	if err := s.closeDue(ctx, accounts); err != nil && !errors.Is(err, errMetersUnavailable) {
		return nil, err
	}
	return s.readWithMoney(ctx, s.DB.Queries, accounts, within, selected)
}

// closeDue stores the final line of each of the accounts' periods that is due, idle ones included.
func (s *Service) closeDue(ctx context.Context, accounts []model.Account) error {
	now := s.Now()
	due := dueAt(now)
	recorded, err := s.DB.BillingPeriods(ctx, idsOf(accounts), model.Period{})
	accounts = slices.DeleteFunc(slices.Clone(accounts), func(a model.Account) bool { return len(due(&a, recorded[a.ID])) == 0 })
	if err != nil || len(accounts) == 0 {
		return err
	}
	if err := s.flush(ctx); err != nil {
		return err
	}
	// With the lock, no usage is folded between reading a period and closing it, and no account is deleted.
	return s.DB.WithUsageLock(ctx, true, func(tx postgres.UsageTx) error {
		accounts, err := tx.AccountsWithIDs(ctx, idsOf(accounts))
		if err != nil {
			return err
		}
		entries, err := s.readWithMoney(ctx, tx.Queries, accounts, model.Period{}, due)
		if err != nil {
			return err
		}
		return saveFinalLines(ctx, tx, entries, now)
	})
}

func saveFinalLines(ctx context.Context, tx postgres.UsageTx, entries []entry, now time.Time) error {
	var closed []postgres.AccountPeriod
	for i := range entries {
		e := &entries[i]
		if len(e.periods) > 0 && !e.MeterWasRead {
			return errMetersUnavailable
		}
		for n, line := range e.lines(now) {
			line.Final = true
			period := postgres.AccountPeriod{AccountID: e.Account.ID, BillingPeriod: e.periods[n]}
			period.Final, period.Tally = &line, line.Tally // Version 0.1.0 exports the tally, not the line.
			closed = append(closed, period)
		}
	}
	return tx.SaveBillingPeriods(ctx, closed)
}
