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

// readsAtOnce share a call to Redis, and leave room in it for checks.
const readsAtOnce = 32

// crossings finds the thresholds that the live counters of active keys and
// their accounts have reached.
func (w *Watcher) crossings(ctx context.Context, active []model.Scope, thresholds []int64, now time.Time) ([]model.EventCandidate, error) {
	if len(thresholds) == 0 {
		return nil, nil
	}
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(readsAtOnce)
	found, lastAccount := make([][]model.EventCandidate, len(active)), int64(0)
	for i, scope := range active {
		subject, exists := w.Catalog.ByScope(scope)
		if !exists {
			continue
		}
		// An account's own quotas are read with the first of its keys.
		if quotas := watchedQuotas(subject.Rules(now), scope.AccountID != lastAccount); len(quotas) > 0 && ctx.Err() == nil {
			reading.Go(func() (err error) {
				found[i], err = w.crossingsOf(ctx, subject, quotas, thresholds, now)
				return err
			})
		}
		lastAccount = scope.AccountID
	}
	err := reading.Wait()
	return slices.Concat(found...), err
}

// watchedQuotas keeps the enforced quotas per key and, if asked, per account.
func watchedQuotas(rules []model.Rule, ofAccount bool) []model.Rule {
	return slices.DeleteFunc(rules, func(rule model.Rule) bool {
		counted := rule.Per == limiter.PerKey || (rule.Per == limiter.PerAccount && ofAccount)
		return !counted || !rule.IsQuota() || rule.InShadow()
	})
}

func (w *Watcher) crossingsOf(
	ctx context.Context, subject catalog.Subject, quotas []model.Rule, thresholds []int64, now time.Time,
) (findings []model.EventCandidate, _ error) {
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
		findings = append(findings, QuotaEvents(crossing, thresholds, subject.Account().ID, key, now)...)
	}
	return findings, err
}
