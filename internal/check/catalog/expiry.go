package catalog

import (
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// limitChanges returns how the limits of a plan will change as overrides expire.
func limitChanges(plan *model.Plan, overrides []model.Override, now time.Time) (changes []limiter.LimitChange) {
	active, next := model.ActiveOverrides(overrides, now)
	for before := plan.RulesFor(active, nil); !next.IsZero(); {
		at := next
		active, next = model.ActiveOverrides(overrides, at)
		after := plan.RulesFor(active, nil)
		for i := range after {
			if change := limitChangeTo(&after[i], at); change != limitChangeTo(&before[i], at) {
				changes = append(changes, change)
			}
		}
		before = after
	}
	return changes
}

func limitChangeTo(rule *model.Rule, at time.Time) limiter.LimitChange {
	change := limiter.LimitChange{Rule: rule.Name, At: at, Limit: rule.Limit}
	if rule.Burst != nil {
		change.Burst = *rule.Burst
	}
	return change
}
