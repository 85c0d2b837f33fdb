package model

import (
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// KeyCount is how many of its plan's max_keys an account fills.
type KeyCount struct {
	Max    int64
	Active int64
	// StillCounted counts stopped keys whose counters still run. Were their places free,
	// revoking and creating keys would mint fresh allowance.
	StillCounted int64
	NextFree     time.Time
}

// AtLimit reports whether a customer may not create a key.
func (p KeyCount) AtLimit() bool {
	return p.Active+p.StillCounted >= p.Max
}

// CountKeys counts an account's keys against its plan.
func CountKeys(account *Account, plan *Plan, keys []Key, now time.Time) KeyCount {
	places := KeyCount{Max: *plan.MaxKeys}
	overrides, _ := ActiveOverrides(account.Overrides, now)
	rules, calendar := plan.Enforced().RulesFor(overrides, nil), account.Calendar()
	for i := range keys {
		if keys[i].Status(now) == KeyActive {
			places.Active++
		} else if until := keys[i].countedUntil(rules, calendar); until.After(now) {
			if places.StillCounted++; places.NextFree.IsZero() || until.Before(places.NextFree) {
				places.NextFree = until
			}
		}
	}
	return places
}

// countedUntil returns when all that a stopped key could have spent is forgotten.
func (k *Key) countedUntil(rules []Rule, calendar limiter.Calendar) (until time.Time) {
	stopped := k.RevokedAt
	if stopped.IsZero() || hasPassed(k.ExpiresAt, stopped) {
		stopped = k.ExpiresAt
	}
	for _, rule := range rules {
		// Checks without a user or address count under their key.
		if end := rule.counterExpiry(stopped, calendar); rule.Per != limiter.PerAccount && end.After(until) {
			until = end
		}
	}
	return until
}

func (r *Rule) counterExpiry(spent time.Time, calendar limiter.Calendar) time.Time {
	window, period, _ := r.Window.Parse()
	switch {
	case period != "":
		_, end := calendar.Bounds(period, spent)
		return end
	case r.Algorithm == limiter.Concurrency: // unless they are extended, its slots expire
		window = limiter.DefaultTTL
	case r.Algorithm == limiter.SlidingWindow: // it weighs on the next window too
		window *= 2
	case r.Burst != nil:
		refills := float64(*r.Burst) / float64(max(r.Limit, 1))
		window = time.Duration(min(float64(window)*refills, float64(limiter.MaxWindow)))
	}
	return spent.Add(window + time.Second) // times of revocation are rounded down
}
