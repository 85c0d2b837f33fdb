package billing

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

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
