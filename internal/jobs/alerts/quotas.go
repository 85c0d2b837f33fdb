package alerts

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// maxConcurrentReads lets reads share a round trip to Redis while leaving room in it for checks.
const maxConcurrentReads = 32

// crossings finds the thresholds that the live counters of active keys and
// their accounts have reached.
func (w *Watcher) crossings(ctx context.Context, active []model.Scope, thresholds []int64, now time.Time) ([]model.EventCandidate, error) {
	if len(thresholds) == 0 {
		return nil, nil
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(maxConcurrentReads)
	found := make([][]model.EventCandidate, len(active))
	var lastAccount int64
	for i, scope := range active {
		subject, exists := w.Catalog.ByScope(scope)
		if !exists {
			continue
		}
		// An account's own quotas are read with the first of its keys.
		if quotas := watchedQuotas(subject.Rules(now), scope.AccountID != lastAccount); len(quotas) > 0 && ctx.Err() == nil {
			reads.Go(func() (err error) {
				found[i], err = w.subjectCrossings(ctx, subject, quotas, thresholds, now)
				return err
			})
		}
		lastAccount = scope.AccountID
	}
	err := reads.Wait()
	return slices.Concat(found...), err
}

// watchedQuotas returns the enforced per-key quotas, and the per-account quotas too if includeAccount is set.
func watchedQuotas(rules []model.Rule, includeAccount bool) []model.Rule {
	return slices.DeleteFunc(rules, func(rule model.Rule) bool {
		counted := rule.Per == limiter.PerKey || (rule.Per == limiter.PerAccount && includeAccount)
		return !counted || !rule.IsQuota() || rule.InShadow()
	})
}

func (w *Watcher) subjectCrossings(
	ctx context.Context, subject catalog.Subject, quotas []model.Rule, thresholds []int64, now time.Time,
) (candidates []model.EventCandidate, _ error) {
	standings, err := w.Enforcer.Standings(ctx, subject, model.Caller{})
	for _, quota := range quotas {
		i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == quota.Name })
		if i < 0 {
			continue
		}
		standing, key := standings[i], subject.Key()
		if quota.Per == limiter.PerAccount {
			key = nil
		}
		crossing := model.Crossing{
			Rule: quota.Name, Window: quota.Window, Limit: standing.Limit, Used: standing.Used,
			ResetsAt: w.Now().UTC().Add(time.Duration(standing.ResetAfter) * time.Millisecond).Round(time.Second),
		}
		candidates = append(candidates, QuotaEvents(crossing, thresholds, subject.Account().ID, key, now)...)
	}
	return candidates, err
}
