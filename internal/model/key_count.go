package model

import (
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// KeyCount is the number of an account's keys that count towards its plan's max_keys.
type KeyCount struct {
	Max    int64
	Active int64
	// StillCounted is the number of revoked or expired keys whose counters have not expired. If they did
	// not count, a customer could reset their limits by replacing keys. NextFree is when the first of
	// them stops counting.
	StillCounted int64
	NextFree     time.Time
	// HasLabelledKey means that only operators create keys, since a new key would escape the limits
	// of the labels. A revoked key counts too, or a customer could get around this by revoking it.
	HasLabelledKey bool
}

// AtLimit reports whether a customer may not create a key.
func (c KeyCount) AtLimit() bool {
	return c.HasLabelledKey || c.Active+c.StillCounted >= c.Max
}

// CountKeys counts an account's keys against its plan.
func CountKeys(account *Account, plan *Plan, keys []Key, now time.Time) KeyCount {
	count := KeyCount{Max: *plan.MaxKeys}
	overrides, _ := ActiveOverrides(account.Overrides, now)
	rules, calendar := plan.Enforced().RulesFor(overrides, nil), account.Calendar()
	for i := range keys {
		count.HasLabelledKey = count.HasLabelledKey || len(keys[i].Labels) > 0
		if keys[i].Status(now) == KeyActive {
			count.Active++
		} else if until := keys[i].countedUntil(rules, calendar); until.After(now) {
			count.StillCounted++
			count.NextFree = earlierDeadline(count.NextFree, until)
		}
	}
	return count
}

// countedUntil returns when the last counter of a revoked or expired key expires.
func (k *Key) countedUntil(rules []Rule, calendar limiter.Calendar) (until time.Time) {
	stopped := k.RevokedAt
	if stopped.IsZero() || deadlinePassed(k.ExpiresAt, stopped) {
		stopped = k.ExpiresAt
	}
	for _, rule := range rules {
		// Rules per user or address matter too, since a check without either counts under its key.
		if rule.Per != limiter.PerAccount {
			until = Later(until, rule.counterExpiry(stopped, calendar))
		}
	}
	return until
}

func (r *Rule) counterExpiry(lastCharge time.Time, calendar limiter.Calendar) time.Time {
	window, period, _ := r.Window.Parse()
	switch {
	case period != "":
		_, end := calendar.Bounds(period, lastCharge)
		return end
	case r.Algorithm == limiter.Concurrency: // Slots expire unless they are extended.
		window = limiter.DefaultTTL
	case r.Algorithm == limiter.SlidingWindow: // A window's count also weighs on the next window.
		window *= 2
	case r.Burst != nil:
		refills := float64(*r.Burst) / float64(max(r.Limit, 1))
		window = time.Duration(min(float64(window)*refills, float64(limiter.MaxWindow)))
	}
	return lastCharge.Add(window + time.Second) // Revocation times are truncated to the second.
}
