package billing

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// Export returns the chosen lines of every account, by name and then oldest first. They include every
// check that this instance has decided. Any line that is due becomes final first. If label is not
// empty, each line has the groups of that label.
func (s *Service) Export(ctx context.Context, choice model.BillingChoice, label string) ([]model.BillingLine, error) {
	if err := s.flush(ctx); err != nil {
		return nil, err
	}
	all, err := s.DB.AllAccounts(ctx)
	if err != nil {
		return nil, err
	}
	now := s.Now()
	lines := make([]model.BillingLine, 0, len(all))
	for accounts := range slices.Chunk(all, accountsPerRead) {
		entries, err := s.closeAndRead(ctx, accounts, choice.SearchRange(now), chosenBy(choice, now))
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

// exportedLines returns the entries' lines, with the metered units and the groups that only an export has.
func (s *Service) exportedLines(ctx context.Context, entries []entry, label string, now time.Time) (lines []model.BillingLine, _ error) {
	var periods []postgres.PeriodID
	for i := range entries {
		e := &entries[i]
		for n, line := range e.lines(now) {
			line.MeteredUnits = slices.Collect(maps.Keys(e.periods[n].Metered.Units))
			lines = append(lines, line)
			periods = append(periods, postgres.PeriodID{AccountID: e.Account.ID, Start: line.Start.Unix()})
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
