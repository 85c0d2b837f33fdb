package report

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// candidatesPerSource bounds the keys that each kind of evidence adds to those
// whose live counters an account's page reads.
const candidatesPerSource = 20

// keysToCheck returns the active keys of an account whose counters its page reads,
// by name: those that it lists and, if there are more, those most likely to be blocked.
func (r *Report) keysToCheck(ctx context.Context, account Subject, listed List[KeySummary]) ([]Subject, error) {
	var ids []int64
	if listed.NextOffset != 0 {
		var err error
		if ids, err = r.likelyBlockedKeys(ctx, account); err != nil {
			return nil, err
		}
	}
	for _, key := range listed.Items {
		ids = append(ids, key.ID)
	}
	slices.Sort(ids)

	var keys []Subject
	for _, id := range slices.Compact(ids) {
		found, exists := r.Catalog.ByScope(model.Scope{AccountID: account.Account().ID, KeyID: id})
		if exists && found.Key().Status(r.Now()) == model.KeyActive {
			keys = append(keys, Subject{found})
		}
	}
	slices.SortFunc(keys, func(a, b Subject) int { return strings.Compare(a.found.KeyName(), b.found.KeyName()) })
	return keys, nil
}

func (r *Report) likelyBlockedKeys(ctx context.Context, account Subject) ([]int64, error) {
	accountID := account.Account().ID
	refused, err := r.DB.RecentlyRefusedKeys(ctx, accountID, candidatesPerSource)
	if err != nil {
		return nil, err
	}
	var (
		quotas  []model.Rule
		longest time.Duration
	)
	for _, rule := range account.found.Rules(r.Now()) {
		window, _, _ := rule.Window.Parse() // a rule without one has no past to look at
		switch {
		case rule.Per != limiter.PerKey:
		case rule.IsQuota():
			quotas = append(quotas, rule)
		default:
			longest = max(longest, window+time.Minute) // the window may have begun late in a minute
		}
	}
	heaviest, err := r.heaviestKeys.get(accountID, func() ([]int64, error) {
		return r.DB.HeaviestKeys(ctx, accountID, quotas, r.spanOf(r.PeriodOfLast(longest)), r.Now(), candidatesPerSource)
	})
	return slices.Concat(refused, heaviest), err
}
