package catalog

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// keyLabels counts, for each account, the keys that have each label. Revoked keys are left out.
type keyLabels map[int64]map[label]int

type label struct {
	name, value string
}

// count adds 1 or -1 for each of a key's labels.
func (x keyLabels) count(k *key, change int) {
	if len(k.labels()) == 0 || !k.full.RevokedAt.IsZero() {
		return
	}
	if x[k.accountID] == nil {
		x[k.accountID] = map[label]int{}
	}
	counts := x[k.accountID]
	for name, value := range k.labels() {
		l := label{name, value}
		if counts[l] += change; counts[l] == 0 {
			delete(counts, l)
		}
	}
	if len(counts) == 0 {
		delete(x, k.accountID)
	}
}

// LabelValues returns, for each label that one of the subject's rules counts by, the values that a rule's limits,
// an override or one of the account's keys names, in order. It leaves out the labels of the subject's own key,
// since no check of that key has another value.
func (c *Catalog) LabelValues(subject Subject, now time.Time) map[string][]string {
	values := map[string][]string{}
	for _, rule := range subject.Rules(now) {
		if _, isFixed := subject.key.labels()[rule.By]; rule.By != "" && !isFixed {
			values[rule.By] = slices.AppendSeq(values[rule.By], maps.Keys(rule.Limits))
		}
	}
	c.mu.RLock()
	for l := range c.keys.labels[subject.Scope().AccountID] {
		if listed, isCounted := values[l.name]; isCounted {
			values[l.name] = append(listed, l.value)
		}
	}
	c.mu.RUnlock()
	for name := range values {
		slices.Sort(values[name])
		values[name] = slices.Compact(values[name])
	}
	return values
}

// IsDurable reports whether a quota's counter gets checkpoints. The counter of a label's value does only if
// the configuration names the value, because checks can bring any number of other values.
func (c *Catalog) IsDurable(quota *limiter.Quota) bool {
	if quota.Label == "" {
		return true
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	subject, found := c.subject(c.accounts[model.IDOfLimiterName(quota.Account)], nil)
	if !found {
		return false
	}
	if rule := subject.plan.Rule(quota.Rule); rule != nil {
		if _, listed := rule.Limits[quota.Label]; listed {
			return true
		}
	}
	overridesValue := func(o model.Override) bool { return o.Label == quota.Label && strings.EqualFold(o.Rule, quota.Rule) }
	return c.keys.labels[subject.account.ID][label{quota.By, quota.Label}] > 0 || slices.ContainsFunc(subject.account.Overrides, overridesValue)
}
