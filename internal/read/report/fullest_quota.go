package report

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// FullestQuota is the meter of the counter that is nearest to its limit, among the quotas of an account or key. It has
// no description.
type FullestQuota struct {
	Meter
	// keyID is the key that the counter belongs to, if any. On an account, Meter.Key is its name.
	keyID int64
}

// UsedShare returns how much of the allowance is used, which is all of it if the limit is 0.
func (q *FullestQuota) UsedShare() float64 {
	if q.Allowance() == 0 && (q.Standing.Used > 0 || !q.Rule.IsUncapped()) {
		return 1
	}
	return max(q.Share(), 0)
}

func (q *FullestQuota) isNear() bool {
	return q != nil && q.UsedShare() >= nearShare
}

// urgency is the used share. A quota without a cap refuses nothing, so it ranks no higher than a quota that is near its
// limit.
func (q *FullestQuota) urgency() float64 {
	switch {
	case q == nil:
		return -1
	case q.Rule.IsUncapped():
		return min(q.UsedShare(), nearShare)
	}
	return q.UsedShare()
}

// moreUrgent returns a if the two are equally urgent. Either may be nil.
func moreUrgent(a, b *FullestQuota) *FullestQuota {
	if b.urgency() > a.urgency() {
		return b
	}
	return a
}

// fullestQuota chooses among a subject's enforced quotas and budgets, or returns nil if it has none. For a key, it
// prefers the key's own quotas, unless one that it shares with its account is near its limit and fuller.
func (r *Report) fullestQuota(subject Subject, counters []postgres.QuotaCounter, now time.Time) *FullestQuota {
	var own, shared *FullestQuota
	keyID, labels := subject.scope().KeyID, subject.labels()
	for _, rule := range subject.found.Rules(now) {
		isQuota := isQuotaPer(&rule, limiter.PerAccount) || isQuotaPer(&rule, limiter.PerKey)
		if !isQuota || rule.When.Excludes(labels) {
			continue
		}
		isShared := keyID != 0 && rule.Per == limiter.PerAccount
		for _, counter := range countersOfRule(&rule, keyID, labels, counters) {
			if isShared {
				shared = moreUrgent(shared, newFullestQuota(&rule, counter))
			} else {
				own = moreUrgent(own, newFullestQuota(&rule, counter))
			}
		}
	}
	if own == nil || (shared.isNear() && shared.urgency() > own.urgency()) {
		return shared
	}
	if key, exists := r.Catalog.ByKeyID(own.keyID); exists && keyID == 0 {
		own.Key = key.KeyName()
	}
	return own
}

// countersOfRule returns a key's counters for a rule, or the account's if keyID is 0. It appends empty counters to
// represent those that have never been used.
func countersOfRule(rule *model.Rule, keyID int64, labels model.Labels, all []postgres.QuotaCounter) (counters []postgres.QuotaCounter) {
	fixed, isFixed := labels[rule.By]
	for _, counter := range all {
		isOfRule := strings.EqualFold(counter.Rule, rule.Name) && counter.Window == rule.Window && counter.Per == rule.Per
		isOwn := keyID == 0 || rule.Per == limiter.PerAccount || counter.KeyID == keyID
		if isOfRule && isOwn && (rule.By != "" || counter.Value == "") && (!isFixed || counter.Value == fixed) {
			counters = append(counters, counter)
		}
	}
	counters = append(counters, postgres.QuotaCounter{Value: fixed})
	if rule.Limit == 0 && !isFixed {
		for _, value := range slices.Sorted(maps.Keys(rule.Limits)) {
			counters = append(counters, postgres.QuotaCounter{Value: value})
		}
	}
	return counters
}

// newFullestQuota returns nil for a limit of 0 that only forbids some routes or labels, since nothing has run out.
func newFullestQuota(rule *model.Rule, counter postgres.QuotaCounter) *FullestQuota {
	ofValue := rule.ForValue(counter.Value)
	if ofValue.Limit == 0 && (rule.By != "" || len(rule.When) > 0 || len(rule.Routes) > 0) {
		return nil
	}
	standing := &wire.Standing{Limit: ofValue.Limit, Used: counter.Used, Remaining: max(ofValue.Limit-counter.Used, 0)}
	return &FullestQuota{Meter: Meter{Rule: ofValue, Standing: standing, Label: model.Label{Name: rule.By, Value: counter.Value}}, keyID: counter.KeyID}
}
