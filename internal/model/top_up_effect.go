package model

import (
	"slices"
	"strings"
	"time"
)

// TopUpEffect is what a top-up does to an account's quota.
type TopUpEffect struct {
	// Before and After are the quota under the account's overrides, without and with the top-up.
	Before, After Rule
	EndsAt        time.Time
	// OverrideEndsAt is when an override next changes the same limit, if that is before EndsAt.
	OverrideEndsAt time.Time
}

// NewTopUpEffect adds a top-up to an account's active overrides of a plan's quota.
func NewTopUpEffect(quota *Rule, active []Override, topUp Override) TopUpEffect {
	effect := TopUpEffect{
		Before: quota.withOverrides(active), After: quota.withOverrides(append(slices.Clone(active), topUp)), EndsAt: topUp.Expiry(),
	}
	for _, override := range active {
		isOtherValue := topUp.Label != "" && override.Label != "" && override.Label != topUp.Label
		if !strings.EqualFold(override.Rule, quota.Name) || isOtherValue || override.ExpiresAt == "" {
			continue
		}
		if end := override.Expiry(); end.Before(effect.EndsAt) && (effect.OverrideEndsAt.IsZero() || end.Before(effect.OverrideEndsAt)) {
			effect.OverrideEndsAt = end
		}
	}
	return effect
}
