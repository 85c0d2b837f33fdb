package report

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
	"github.com/quotaline/quotaline/limiter"
)

// Meters are a subject's current rules, with their live counters.
type Meters struct {
	Rules []Meter
	// Shadows are kept apart, since customers must not see them.
	Shadows []Meter
	// SpentBudgets has a meter for each of an account's keys that has none of its budget left.
	SpentBudgets []Meter
	// KeysRead is how many of an account's active keys were read. If MoreKeys is set, the
	// account may have other keys that the meters do not cover.
	KeysRead int
	MoreKeys bool
	// Degraded says that Redis failed, so no meter has a standing.
	Degraded bool
}

// Meter is a current rule, and how much of it a subject has used.
type Meter struct {
	Rule        model.Rule
	Description string
	// Standing is nil for a rule that counts each user or address on its own.
	Standing *wire.Standing
	// Key names the key that Standing belongs to, for a rule per key. On an account's page, it is
	// the key that has used the most.
	Key string
	// BlockedKeys are the keys that have nothing left of a rule per key.
	BlockedKeys []string
	// Overridden says that an override changes the plan's limit.
	Overridden bool
}

// NearLimit reports whether at least 80% of the limit is used.
func (m Meter) NearLimit() bool {
	return m.Standing != nil && m.Standing.Used*5 >= m.Standing.Limit*4
}

// Forecast projects a quota's usage from the average rate so far in its period.
type Forecast struct {
	ResetsAt  time.Time
	Used      int64     // the projected usage at ResetsAt, ignoring the limit
	RunsOutAt time.Time // zero if the quota lasts until ResetsAt
}

// Forecast projects a quota's usage. It returns false early in a period, when the rate is unreliable.
func (m Meter) Forecast(now time.Time) (f Forecast, known bool) {
	s := m.Standing
	if s == nil || !m.Rule.IsQuota() || s.Used == 0 || s.Remaining == 0 {
		return f, false
	}
	left := time.Duration(s.ResetAfter) * time.Millisecond
	elapsed := s.Window - left
	if elapsed < s.Window/50 {
		return f, false
	}
	perSecond := float64(s.Used) / elapsed.Seconds()
	f = Forecast{ResetsAt: now.Add(left), Used: s.Used + int64(perSecond*left.Seconds())}
	if secondsToLimit := float64(s.Remaining) / perSecond; secondsToLimit < left.Seconds() {
		f.RunsOutAt = now.Add(time.Duration(secondsToLimit * float64(time.Second)))
	}
	return f, true
}

// metersOf returns a meter for each of a subject's rules, with the rule's entry in standings, if any.
func metersOf(subject Subject, now time.Time, standings []wire.Standing) (meters []Meter) {
	plan := subject.Plan()
	for i, rule := range subject.found.Rules(now) {
		adjusted := i < len(plan.Rules) && plan.Rules[i].Limit != rule.Limit
		meters = append(meters, Meter{Rule: rule, Description: describe.Rule(plan, &rule), Standing: standingOf(standings, rule.Name), Overridden: adjusted})
	}
	return meters
}

// meters reads a subject's live counters. For an account, it also reads those of [Report.keysToRead].
func (r *Report) meters(ctx context.Context, subject Subject, listed List[KeySummary]) (Meters, error) {
	keys, err := r.keysToRead(ctx, subject, listed)
	if err != nil {
		return Meters{}, err
	}
	meters := Meters{KeysRead: len(keys), MoreKeys: listed.NextOffset != 0}
	for _, meter := range metersOf(subject, r.Now(), nil) {
		if meter.Rule.InShadow() {
			meters.Shadows = append(meters.Shadows, meter)
		} else {
			meters.Rules = append(meters.Rules, meter)
		}
	}
	if !slices.ContainsFunc(subject.Plan().Rules, func(rule model.Rule) bool { return rule.Per == limiter.PerKey }) {
		keys = slices.DeleteFunc(keys, func(key Subject) bool { return key.Key().Budget == nil })
	}

	owners := append([]Subject{subject}, keys...)
	standings, err := r.standingsOfAll(ctx, owners)
	if err != nil {
		meters.Degraded = true
		if errors.Is(err, model.ErrUnavailable) {
			err = nil
		}
		return meters, err
	}
	for i, owner := range owners {
		mergeStandings(meters.Rules, owner, standings[i])
		mergeStandings(meters.Shadows, owner, standings[i])
		if budget := standingOf(standings[i], model.BudgetRule); subject.Key() == nil && budget != nil && budget.Remaining == 0 {
			rule := owner.EffectivePlan(r.Now()).Rule(model.BudgetRule)
			meters.SpentBudgets = append(meters.SpentBudgets, Meter{Rule: *rule, Standing: budget, Key: owner.Key().Name})
		}
	}
	return meters, nil
}

// standingsOfAll reads the subjects' counters concurrently, so that the reads share a Redis pipeline.
func (r *Report) standingsOfAll(ctx context.Context, subjects []Subject) ([][]wire.Standing, error) {
	var group errgroup.Group
	standings := make([][]wire.Standing, len(subjects))
	for i, subject := range subjects {
		group.Go(func() (err error) {
			standings[i], err = r.Enforcer.Standings(ctx, subject.found, model.Caller{})
			return err
		})
	}
	err := group.Wait()
	return standings, err
}

// mergeStandings gives each meter the owner's standing, unless the meter already shows more usage.
func mergeStandings(meters []Meter, owner Subject, standings []wire.Standing) {
	for i := range meters {
		meter := &meters[i]
		switch standing := standingOf(standings, meter.Rule.Name); {
		case standing == nil: // The plan has changed since the meters were made.
		case meter.Rule.Per == limiter.PerAccount && meter.showsLessThan(standing):
			meter.Standing = standing
		case meter.Rule.Per == limiter.PerKey && owner.Key() != nil:
			if standing.Remaining == 0 {
				meter.BlockedKeys = append(meter.BlockedKeys, owner.Key().Name)
			}
			if meter.showsLessThan(standing) {
				meter.Standing, meter.Key = standing, owner.Key().Name
			}
		}
	}
}

func (m Meter) showsLessThan(standing *wire.Standing) bool {
	return m.Standing == nil || m.Standing.Used < standing.Used
}

func standingOf(standings []wire.Standing, rule string) *wire.Standing {
	if i := slices.IndexFunc(standings, func(s wire.Standing) bool { return s.Name == rule }); i >= 0 {
		return &standings[i]
	}
	return nil
}

// candidatesPerSource is the most keys that each query in likelyBlockedKeys contributes.
const candidatesPerSource = 20

// keysToRead returns the active keys whose live counters an account's page reads, sorted by name.
// They are the listed keys and, if the account has more, the keys most likely to be blocked.
func (r *Report) keysToRead(ctx context.Context, account Subject, listed List[KeySummary]) ([]Subject, error) {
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
		window, _, _ := rule.Window.Parse() // A concurrency rule has no window, and adds no history.
		switch {
		case rule.Per != limiter.PerKey:
		case rule.IsQuota():
			quotas = append(quotas, rule)
		default:
			longest = max(longest, window+time.Minute) // The window may start late in a minute.
		}
	}
	heaviest, err := r.heaviestKeys.get(ctx, accountID, func(ctx context.Context) ([]int64, error) {
		return r.DB.HeaviestKeys(ctx, accountID, quotas, r.spanOfLast(longest, limiter.Calendar{}), r.Now(), candidatesPerSource)
	})
	return slices.Concat(refused, heaviest), err
}
