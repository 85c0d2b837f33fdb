package model

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// The limit overrides of one rule and label form a stack within an account's list: each expires later than those
// that follow it, and the last unexpired one applies.

// WithOverride returns the active overrides plus a new one. A new limit removes those limits of the
// same rule that do not expire after it.
func WithOverride(overrides []Override, added Override, now time.Time) []Override {
	list, _ := ActiveOverrides(overrides, now)
	list = slices.DeleteFunc(list, func(other Override) bool { return other.limitsSameRule(added) && !other.expiresAfter(added) })
	return mergeIfFull(append(list, added))
}

// IsSuperseded reports whether active[index] is a limit that a shorter-lived limit hides for now.
func IsSuperseded(active []Override, index int) bool {
	return slices.ContainsFunc(active[index+1:], active[index].limitsSameRule)
}

// WithTopUps adds to a config file's overrides the stored top-ups that the file omits. Each listed
// top-up matches one stored top-up of the same rule and period: one of the same amount if possible, and
// otherwise the oldest, whose amount the file then changes.
func WithTopUps(list, stored []Override, plan *Plan, now time.Time) []Override {
	missing := slices.DeleteFunc(retainedOverrides(stored, plan, false, now), func(o Override) bool { return !o.TopUp || o.Extra == nil })
	remove := func(matches func(Override) bool) bool {
		i := slices.IndexFunc(missing, matches)
		if i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		return i >= 0
	}
	var edited []Override
	for _, listed := range list {
		if !remove(func(o Override) bool { return o.canMergeWith(listed) && *o.Extra == *listed.Extra }) {
			edited = append(edited, listed)
		}
	}
	for _, listed := range edited {
		remove(listed.canMergeWith)
	}
	return mergeIfFull(append(list, missing...))
}

// sortLimits puts each rule's limits in stack order. Other overrides keep their positions.
func sortLimits(overrides []Override) {
	for i := range overrides {
		for j := i + 1; j < len(overrides); j++ {
			if overrides[j].limitsSameRule(overrides[i]) && overrides[j].expiresAfter(overrides[i]) {
				overrides[i], overrides[j] = overrides[j], overrides[i]
			}
		}
	}
}

// mergeIfFull merges extras if the list is longer than allowed.
func mergeIfFull(overrides []Override) []Override {
	if len(overrides) <= maxOverrides {
		return overrides
	}
	return MergeExtras(overrides)
}

// MergeExtras sums the extras of a rule that expire at the same time.
func MergeExtras(overrides []Override) []Override {
	var merged []Override
	for _, override := range overrides {
		if i := slices.IndexFunc(merged, override.canMergeWith); i >= 0 {
			merged[i].Extra = new(min(*merged[i].Extra+*override.Extra, limiter.MaxAmount))
		} else {
			merged = append(merged, override)
		}
	}
	return merged
}

func (o Override) limitsSameRule(other Override) bool {
	return o.Limit != nil && other.Limit != nil && o.Rule == other.Rule && o.Label == other.Label
}

func (o Override) canMergeWith(other Override) bool {
	return o.Extra != nil && other.Extra != nil && o.Rule == other.Rule && o.Label == other.Label &&
		o.ExpiresAt == other.ExpiresAt && o.TopUp == other.TopUp
}

func (o Override) expiresAfter(other Override) bool {
	return other.ExpiresAt != "" && (o.ExpiresAt == "" || o.Expiry().After(other.Expiry()))
}
