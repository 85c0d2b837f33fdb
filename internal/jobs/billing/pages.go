package billing

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// Lines returns the chosen lines of each of a few accounts, in order. They are those of [Service.Export],
// except that a busy instance's latest usage history may be missing.
func (s *Service) Lines(ctx context.Context, accounts []model.Account, choice model.BillingChoice) ([][]model.BillingLine, error) {
	now := s.Now()
	return s.linesForPage(ctx, accounts, choice.SearchRange(now), chosenBy(choice, now))
}

// AllLines is like [Service.Lines] for every period of one account, newest first. The first is the running one.
func (s *Service) AllLines(ctx context.Context, account *model.Account) ([]model.BillingLine, error) {
	now := s.Now()
	lines, err := s.linesForPage(ctx, []model.Account{*account}, model.Period{End: now}, allUntil(now))
	if err != nil {
		return nil, err
	}
	slices.Reverse(lines[0])
	return lines[0], nil
}

func (s *Service) linesForPage(ctx context.Context, accounts []model.Account, within model.Period, selected selector) ([][]model.BillingLine, error) {
	if err := s.Recorder.SyncIfQuiet(ctx); err != nil {
		return nil, err
	}
	entries, err := s.closeAndRead(ctx, accounts, within, selected)
	if err != nil {
		return nil, err
	}
	lines := make([][]model.BillingLine, len(entries))
	for i := range entries {
		lines[i] = entries[i].lines(s.Now())
	}
	return lines, nil
}
