package report

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Meters are a subject's current rules, with their live counters.
type Meters struct {
	Rules []Meter
	// Shadows are kept apart, since customers must not see them.
	Shadows []Meter
	// SpentBudgets has a meter for each of an account's keys that has nothing left of a budget.
	SpentBudgets []Meter
	// KeysRead is how many of an account's active keys were read. If MoreKeys is set, the
	// account may have other keys that the meters do not cover.
	KeysRead int
	MoreKeys bool
	// Degraded is true if Redis failed, so no meter has a standing.
	Degraded bool
}

// meters reads a subject's live counters. For an account, it also reads those of [Report.keysToRead].
func (r *Report) meters(ctx context.Context, subject Subject, listed List[model.Key], currency model.Currency) (Meters, error) {
	keys, err := r.keysToRead(ctx, subject, listed)
	if err != nil {
		return Meters{}, err
	}
	meters := Meters{KeysRead: len(keys), MoreKeys: listed.NextOffset != 0}
	if !slices.ContainsFunc(subject.Plan().Rules, func(rule model.Rule) bool { return rule.Per == limiter.PerKey }) {
		keys = slices.DeleteFunc(keys, func(key Subject) bool { return key.Key().Budget == nil && key.Key().SpendBudget == nil })
	}
	readings := []reading{{owner: subject}}
	for _, key := range keys {
		readings = append(readings, reading{owner: key})
	}
	all := slices.DeleteFunc(newMeters(subject, currency, r.Now()), func(m Meter) bool { return m.Rule.When.Excludes(subject.labels()) })
	if err := r.chooseValues(ctx, all, readings); err != nil {
		return Meters{}, err
	}

	switch err := r.readStandings(ctx, readings); {
	case errors.Is(err, model.ErrUnavailable):
		meters.Degraded = true
	case err != nil:
		return Meters{}, err
	default:
		fillMeters(all, readings...)
		meters.SpentBudgets = spentBudgets(readings[1:], currency, r.Now())
	}
	for _, meter := range all {
		if meter.Rule.InShadow() {
			meters.Shadows = append(meters.Shadows, meter)
		} else {
			meters.Rules = append(meters.Rules, meter)
		}
	}
	return meters, nil
}

func fillMeters(meters []Meter, readings ...reading) {
	for i := range meters {
		for _, each := range readings {
			for j := range each.standings {
				if each.standings[j].Name == meters[i].Rule.Name {
					meters[i].add(each.owner, &each.standings[j])
				}
			}
		}
		meters[i].sortValues()
	}
}

// spentBudgets returns at most one meter for each key.
func spentBudgets(keys []reading, currency model.Currency, now time.Time) (spent []Meter) {
	for _, key := range keys {
		i := slices.IndexFunc(key.standings, func(s wire.Standing) bool { return model.IsBudgetRule(s.Name) && s.Remaining == 0 })
		if i < 0 {
			continue
		}
		budget := slices.DeleteFunc(newMeters(key.owner, currency, now), func(m Meter) bool { return m.Rule.Name != key.standings[i].Name })
		fillMeters(budget, key)
		spent = append(spent, budget...)
	}
	return spent
}

// candidatesPerSource is the most keys that each query in likelyBlockedKeys contributes.
const candidatesPerSource = 20

// keysToRead returns the active keys whose live counters an account's page reads, sorted by name.
// They are the listed keys and, if the account has more, the keys most likely to be blocked.
func (r *Report) keysToRead(ctx context.Context, account Subject, listed List[model.Key]) ([]Subject, error) {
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
		switch {
		case rule.Per != limiter.PerKey:
		case rule.IsQuota():
			quotas = append(quotas, rule)
		default:
			longest = max(longest, windowOf(&rule)+time.Minute) // The window may start late in a minute.
		}
	}
	heaviest, err := r.heaviestKeys.get(ctx, r.SlowQuery, accountID, func(ctx context.Context) ([]int64, error) {
		return r.DB.HeaviestKeys(ctx, accountID, quotas, r.spanOfLast(longest, limiter.Calendar{}), r.Now(), candidatesPerSource)
	})
	return slices.Concat(refused, heaviest), err
}

// Counter returns a rule's counter for a value of its label, or the rule's fullest counter if the value is empty. It
// returns nil if that counter was not read.
func (r *Report) Counter(ctx context.Context, subject Subject, rule, value string) (*Meter, error) {
	currency, err := r.Currency(ctx)
	if err != nil {
		return nil, err
	}
	a := Activity{Subject: subject, Currency: currency}
	err = r.addMeters(ctx, &a)
	return a.Meters.counter(rule, value), err
}

func (m *Meters) counter(rule, value string) *Meter {
	for _, meter := range m.Rules {
		for _, counter := range meter.Counters() {
			if meter.Rule.Name == rule && counter.Standing != nil && (value == "" || counter.Label.Value == value) {
				return &counter
			}
		}
	}
	return nil
}
