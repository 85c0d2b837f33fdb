package alerts

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// maxConcurrentReads lets reads share a round trip to Redis while leaving room in it for checks.
const maxConcurrentReads = 32

// crossings finds the thresholds that the live counters of active keys and their accounts have reached.
// [Watcher.labelCrossings] handles the quotas that count by a label.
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
		quotas := slices.DeleteFunc(watchedQuotas(subject.Rules(now), scope.AccountID != lastAccount), countsByLabel)
		if len(quotas) > 0 && ctx.Err() == nil {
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

func countsByLabel(rule model.Rule) bool { return rule.IsQuota() && rule.By != "" }

func (w *Watcher) subjectCrossings(
	ctx context.Context, subject catalog.Subject, quotas []model.Rule, thresholds []int64, now time.Time,
) (candidates []model.EventCandidate, _ error) {
	standings, err := w.Enforcer.Standings(ctx, subject, model.Caller{})
	for _, quota := range quotas {
		i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == quota.Name })
		if i < 0 {
			continue
		}
		standing := standings[i]
		crossing := model.Crossing{
			Limit: standing.Limit, Used: standing.Used,
			ResetsAt: w.Now().UTC().Add(time.Duration(standing.ResetAfter) * time.Millisecond).Round(time.Second),
		}
		candidates = append(candidates, crossingEvents(subject, &quota, crossing, thresholds, now)...)
	}
	return candidates, err
}

// labelCrossings finds the thresholds that have been reached in quotas that count by a label. It reads checkpoints,
// which are a few seconds old, instead of live counters, because an account may list thousands of values and use only a
// few.
func (w *Watcher) labelCrossings(
	ctx context.Context, scan *postgres.EventScan, accounts []catalog.Subject, thresholds []int64, now time.Time,
) (candidates []model.EventCandidate, _ error) {
	var accountIDs []int64
	for _, account := range accounts {
		if slices.ContainsFunc(account.Plan().Rules, countsByLabel) {
			accountIDs = append(accountIDs, account.Account().ID)
		}
	}
	if len(accountIDs) == 0 {
		return nil, nil
	}
	rows, err := scan.CheckpointsOf(ctx, accountIDs, now)
	quotas := map[int64][]model.Rule{}
	for i := range rows {
		row := &rows[i]
		counter := row.Quota()
		subject, exists := w.Catalog.ByScope(model.Scope{AccountID: row.AccountID, KeyID: row.KeyID})
		if !exists {
			continue
		}
		if _, known := quotas[row.AccountID]; !known {
			quotas[row.AccountID] = watchedQuotas(subject.Rules(now), true)
		}
		for _, quota := range quotas[row.AccountID] {
			if quota.By != "" && subject.Plan().OwnsCounter(&quota, &counter) {
				crossing := model.Crossing{Label: counter.Label, Limit: quota.LimitFor(counter.Label), Used: row.Charged - row.Refunded, ResetsAt: row.EndsAt.UTC()}
				candidates = append(candidates, crossingEvents(subject, &quota, crossing, thresholds, now)...)
			}
		}
	}
	return candidates, err
}

// crossingEvents completes a crossing from its quota. Thresholds apply to the included amount, and then to the limit.
func crossingEvents(subject catalog.Subject, quota *model.Rule, crossing model.Crossing, thresholds []int64, now time.Time) (candidates []model.EventCandidate) {
	crossing.Rule, crossing.Window = quota.Name, quota.Window
	crossing.Measure = subject.Plan().Measure(quota.Name, subject.Plan().Currency)
	key := subject.Key()
	if quota.Per == limiter.PerAccount {
		key = nil
	}
	if included := quota.Included; included != nil && *included > 0 && *included < crossing.Limit {
		ofIncluded := crossing
		ofIncluded.Included = *included
		candidates = QuotaEvents(ofIncluded, thresholds, subject.Account().ID, key, now)
	}
	return append(candidates, QuotaEvents(crossing, thresholds, subject.Account().ID, key, now)...)
}
