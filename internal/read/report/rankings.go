package report

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	rankingSize   = 5
	keyCandidates = 15
)

// RankedKey is a key with its usage in one day.
type RankedKey struct {
	Account string `json:"account"`
	Key     string `json:"key"`
	model.Tally
}

// RefreshRankings keeps the overview's candidates and the busiest addresses fresh until ctx ends. Finding them
// reads large tables, which no page should wait for. The candidates' figures are read again for each view.
func (r *Report) RefreshRankings(ctx context.Context) {
	var group sync.WaitGroup
	group.Go(func() { r.topKeys.keepFresh(ctx, r.SlowQuery, struct{}{}, r.findTopKeys) })
	group.Go(func() { r.limitCandidates.keepFresh(ctx, r.SlowQuery, struct{}{}, r.findLimitCandidates) })
	group.Go(func() { r.busiestAddresses.keepFresh(ctx, r.maxPageWait(), struct{}{}, r.findBusiestAddresses) })
	group.Wait()
}

func (r *Report) findTopKeys(ctx context.Context) ([]model.Scope, error) {
	return r.DB.TopKeys(ctx, r.today().Period, keyCandidates)
}

func (r *Report) today() postgres.Span {
	start := r.Now().UTC().Truncate(day)
	return postgres.Span{Grain: postgres.Days, Period: model.Period{Start: start, End: start.Add(day)}}
}

func (r *Report) rankKeys(ctx context.Context, day postgres.Span) (busiest, mostRefused []RankedKey, _ error) {
	candidates, err := r.topKeys.get(ctx, r.SlowQuery, struct{}{}, r.findTopKeys)
	if err != nil {
		return nil, nil, err
	}
	tallies, err := r.DB.KeyTallies(ctx, candidates, day)
	var keys []RankedKey
	for i, tally := range tallies {
		if found, exists := r.Catalog.ByScope(candidates[i]); exists {
			keys = append(keys, RankedKey{Account: found.Account().Name, Key: found.Key().Name, Tally: tally})
		}
	}
	top := func(score func(RankedKey) int64) []RankedKey {
		scored := slices.DeleteFunc(append([]RankedKey{}, keys...), func(key RankedKey) bool { return score(key) == 0 })
		slices.SortStableFunc(scored, func(a, b RankedKey) int { return cmp.Compare(score(b), score(a)) })
		return scored[:min(len(scored), rankingSize)]
	}
	return top(func(key RankedKey) int64 { return key.Allowed }), top(func(key RankedKey) int64 { return key.Refused }), err
}
