package model

import (
	"cmp"
	"slices"
	"strings"
)

// OverrideLoss is an override or top-up that a change deletes or lowers.
type OverrideLoss struct {
	Account  string   `json:"account"`
	Override Override `json:"override" doc:"The override before the change"`
	CutTo    *int64   `json:"cut_to,omitempty" doc:"The override's new limit, or the extra amount that it still adds; absent if it is deleted"`
	// Measure is that of the override's rule before the change.
	Measure
	// AccountID lets an idempotency record that lists the loss be erased with the account.
	AccountID int64 `json:"-"`
}

// AccountLimits are an account's active overrides, and the plan that they apply to.
type AccountLimits struct {
	Plan      *Plan
	Overrides []Override
}

// OverrideLosses compares an account's limits before and after a change. It looks only at the two
// results, so it cannot disagree with the code that drops or lowers overrides.
func OverrideLosses(account *Account, before, after AccountLimits, renames Renames) (losses []OverrideLoss) {
	for i, successor := range successors(renames.Apply(before.Overrides), after.Overrides) {
		loss := OverrideLoss{Account: account.Name, AccountID: account.ID, Override: before.Overrides[i]}
		loss.Measure = before.Plan.Measure(loss.Override.Rule, before.Plan.Currency)
		if successor >= 0 {
			loss.CutTo = new(after.effectiveAmount(successor))
		}
		if loss.CutTo == nil || *loss.CutTo < before.effectiveAmount(i) {
			losses = append(losses, loss)
		}
	}
	return losses
}

// successors returns, for each former override, the index of the matching current one, or -1. It
// prefers an identical override to one with a different amount. Several former extras may match the
// same current one, since they may have been merged.
func successors(former, current []Override) []int {
	indexes, unmatched := make([]int, len(former)), slices.Clone(current)
	for i, override := range former {
		indexes[i] = slices.IndexFunc(unmatched, func(o Override) bool { return o.equalExceptAmount(override) && o.amount() == override.amount() })
		if indexes[i] >= 0 {
			unmatched[indexes[i]] = Override{}
		}
	}
	for i, override := range former {
		if indexes[i] < 0 {
			indexes[i] = slices.IndexFunc(unmatched, func(o Override) bool { return o.equalExceptAmount(override) })
		}
	}
	return indexes
}

// equalExceptAmount reports whether two overrides differ in their amount at most.
func (o Override) equalExceptAmount(other Override) bool {
	return o.Rule != "" && strings.EqualFold(o.Rule, other.Rule) && o.Label == other.Label &&
		(o.Limit == nil) == (other.Limit == nil) && o.ExpiresAt == other.ExpiresAt && o.TopUp == other.TopUp
}

func (o Override) amount() int64 {
	return *cmp.Or(o.Limit, o.Extra)
}

// effectiveAmount returns the limit that an override sets, or the amount that an extra really adds. An
// extra adds less than its amount once the rule reaches its algorithm's maximum limit.
func (l AccountLimits) effectiveAmount(index int) int64 {
	override := l.Overrides[index]
	rule := l.Plan.Rule(override.Rule)
	if override.Limit != nil || rule == nil {
		return override.amount()
	}
	others := slices.Clone(l.Overrides[:index])
	for _, later := range l.Overrides[index+1:] {
		if later.Limit != nil {
			others = append(others, later)
		}
	}
	with, without := rule.withOverrides(append(others, override)), rule.withOverrides(others)
	if with.IsUncapped() {
		return *with.Included - *without.Included
	}
	return with.LimitFor(override.Label) - without.LimitFor(override.Label)
}
