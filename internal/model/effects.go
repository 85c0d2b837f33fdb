package model

import (
	"crypto/sha256"
	"fmt"
)

// maxListedLosses keeps the response readable when a change affects many accounts.
const maxListedLosses = 100

// Effects are the side effects of a change on counters, overrides and checks without a key.
type Effects struct {
	Plans []PlanEffect `json:"plans,omitempty" doc:"One entry for each changed or deleted plan, and for a newly created anonymous plan"`

	Overrides        []OverrideLoss `json:"overrides,omitempty" doc:"The first 100 overrides and top-ups that are deleted or lowered"`
	OverridesDeleted int            `json:"overrides_deleted,omitempty"`
	OverridesCut     int            `json:"overrides_cut,omitempty"`
	OverridesRenamed int            `json:"overrides_renamed,omitempty" doc:"The number of overrides that move to a rule's new name"`

	// lossesHash covers every loss, including those that Overrides omits.
	lossesHash Hash
}

// AddLosses counts the losses, and appends them to Overrides until that list is full.
func (e *Effects) AddLosses(losses []OverrideLoss) {
	for _, loss := range losses {
		if loss.CutTo == nil {
			e.OverridesDeleted++
		} else {
			e.OverridesCut++
		}
		if len(e.Overrides) < maxListedLosses {
			e.Overrides = append(e.Overrides, loss)
		}
		e.lossesHash = sha256.Sum256(fmt.Appendln(e.lossesHash[:], loss.Account, loss.Override, FormatOptionalAmount(loss.CutTo)))
	}
}

// LossesDigest identifies the exact set of override losses. It is empty if there are none.
func (e *Effects) LossesDigest() string {
	if len(e.Overrides) == 0 {
		return ""
	}
	return e.lossesHash.String()
}

// UnlistedLosses returns the number of losses that did not fit in Overrides.
func (e *Effects) UnlistedLosses() int {
	return e.OverridesDeleted + e.OverridesCut - len(e.Overrides)
}

// PlanEffect describes whom a plan change affects, and what happens to the plan's counters.
type PlanEffect struct {
	Plan          string          `json:"plan"`
	Accounts      int64           `json:"accounts" doc:"The number of accounts on the plan after the change"`
	KeylessBefore string          `json:"keyless_before,omitempty" doc:"The plan that applied to checks without a key before the change, if any"`
	KeylessAfter  string          `json:"keyless_after,omitempty" doc:"The plan that applies to checks without a key after the change; if absent, they get 401"`
	Counters      []CounterEffect `json:"counters,omitempty" doc:"One entry for each rule, or more if the result differs for callers without an account or for checks without its label"`
}

// CounterResult says what happens to a counter's usage when its plan changes.
type CounterResult string

// The results.
const (
	CounterKept  CounterResult = "kept"
	CounterReset CounterResult = "reset"
	// CounterResumed means that the counter continues from whatever remains of an earlier version's
	// count. That amount differs between callers, and may be zero.
	CounterResumed CounterResult = "resumed"
)

// Callers is a group of a plan's callers whose counters a change affects in the same way.
type Callers string

// The groups of callers.
const (
	AllCallers     Callers = "all"
	WithAccount    Callers = "with_account"
	WithoutAccount Callers = "without_account"
)

// CounterEffect is what a change of a plan does to one rule's counters.
type CounterEffect struct {
	Rule                string        `json:"rule"`
	Callers             Callers       `json:"callers" enum:"all,with_account,without_account"`
	Result              CounterResult `json:"result" enum:"kept,reset,resumed" doc:"resumed means that the counter continues from what remains of an earlier version's count, which may be zero"`
	Version             int64         `json:"version,omitempty" doc:"The latest plan version whose count is resumed"`
	Counted             string        `json:"counted,omitempty" doc:"What the rule used to count, if the kept or resumed amount is in a different unit"`
	WithoutLabel        string        `json:"without_label,omitempty" doc:"If set, the entry is only about the counter of checks that lack this label"`
	CountedWithoutLabel string        `json:"counted_without_label,omitempty" doc:"If set, the kept or resumed amount is only that of checks that lacked this label, by which the rule used to count"`
	Delayed             bool          `json:"delayed,omitempty" doc:"True if the rule becomes synced, so that each instance takes up to a second to load the count"`
}
