package model

import (
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

// An account's list of overrides holds a stack of limits for each rule: a limit
// outlasts those that follow it, and the last that has not expired applies.

// WithOverride returns the active overrides with one more. A limit removes the
// rule's limits that do not outlast it.
func WithOverride(overrides []Override, added Override, now time.Time) []Override {
	list, _ := ActiveOverrides(overrides, now)
	list = slices.DeleteFunc(list, func(other Override) bool { return other.competesWith(added) && !other.outlasts(added) })
	return mergeIfFull(append(list, added))
}

// IsSuperseded reports whether the active override at an index is a limit that waits
// for a shorter one to expire.
func IsSuperseded(active []Override, index int) bool {
	return slices.ContainsFunc(active[index+1:], active[index].competesWith)
}

// WithTopUps adds to a file's list the stored top-ups that it lacks. Each top-up in
// the list stands for one stored top-up of the same rule and period: one of the same
// amount if there is one, and otherwise the oldest, whose amount the file changes.
func WithTopUps(list, stored []Override, plan *Plan, now time.Time) []Override {
	missing := slices.DeleteFunc(keptOverrides(stored, plan, false, now), func(o Override) bool { return !o.TopUp || o.Extra == nil })
	remove := func(matches func(Override) bool) bool {
		i := slices.IndexFunc(missing, matches)
		if i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		}
		return i >= 0
	}
	var edited []Override
	for _, listed := range list {
		if !remove(func(o Override) bool { return o.mergesWith(listed) && *o.Extra == *listed.Extra }) {
			edited = append(edited, listed)
		}
	}
	for _, listed := range edited {
		remove(listed.mergesWith)
	}
	return mergeIfFull(append(list, missing...))
}

// stackLimits puts each rule's limits in stack order, and moves nothing else.
func stackLimits(overrides []Override) {
	for i := range overrides {
		for j := i + 1; j < len(overrides); j++ {
			if overrides[j].competesWith(overrides[i]) && overrides[j].outlasts(overrides[i]) {
				overrides[i], overrides[j] = overrides[j], overrides[i]
			}
		}
	}
}

// mergeIfFull makes room in a list that is too long.
func mergeIfFull(overrides []Override) []Override {
	if len(overrides) <= maxOverrides {
		return overrides
	}
	return MergeExtras(overrides)
}

// MergeExtras sums the extras of a rule that end together.
func MergeExtras(overrides []Override) []Override {
	var merged []Override
	for _, override := range overrides {
		if i := slices.IndexFunc(merged, override.mergesWith); i >= 0 {
			merged[i].Extra = new(min(*merged[i].Extra+*override.Extra, limiter.MaxAmount))
		} else {
			merged = append(merged, override)
		}
	}
	return merged
}

func (o Override) competesWith(other Override) bool {
	return o.Limit != nil && other.Limit != nil && o.Rule == other.Rule
}

func (o Override) mergesWith(other Override) bool {
	return o.Extra != nil && other.Extra != nil && o.Rule == other.Rule && o.ExpiresAt == other.ExpiresAt && o.TopUp == other.TopUp
}

func (o Override) outlasts(other Override) bool {
	return other.ExpiresAt != "" && (o.ExpiresAt == "" || o.Expiry().After(other.Expiry()))
}
