package model

import (
	"crypto/sha256"
	"fmt"
)

// maxListedLosses keeps the effects of a change to many accounts readable.
const maxListedLosses = 100

// Effects is what a change does besides changing fields.
type Effects struct {
	Plans []PlanEffect `json:"plans,omitempty" doc:"Of the plans that are changed or deleted, and of a new anonymous one"`

	Overrides        []OverrideLoss `json:"overrides,omitempty" doc:"The overrides and top-ups that are deleted or cut; the first 100"`
	OverridesDeleted int            `json:"overrides_deleted,omitempty"`
	OverridesCut     int            `json:"overrides_cut,omitempty"`
	OverridesRenamed int            `json:"overrides_renamed,omitempty" doc:"How many follow a rule to its new name"`

	// lossesHash covers every loss, listed or not.
	lossesHash Hash
}

// AddLosses counts the losses, and lists those that there is room for.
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

// LossesDigest is equal for two changes exactly if they delete and cut the same
// overrides. It is empty if there are none.
func (e *Effects) LossesDigest() string {
	if len(e.Overrides) == 0 {
		return ""
	}
	return e.lossesHash.String()
}

// UnlistedLosses counts those that Overrides has no room for.
func (e *Effects) UnlistedLosses() int {
	return e.OverridesDeleted + e.OverridesCut - len(e.Overrides)
}

// PlanEffect is whom the change of a plan affects, and what becomes of its counters.
type PlanEffect struct {
	Plan          string          `json:"plan"`
	Accounts      int64           `json:"accounts" doc:"How many are on the plan afterwards"`
	KeylessBefore string          `json:"keyless_before,omitempty" doc:"The plan that covered all checks without a key, if any"`
	KeylessAfter  string          `json:"keyless_after,omitempty" doc:"The plan that covers them afterwards; without one they get 401"`
	Counters      []CounterEffect `json:"counters,omitempty" doc:"One for each rule, or two where callers without an account fare differently"`
}

// CounterResult is what becomes of what was spent under a rule.
type CounterResult string

// The results.
const (
	CounterKept  CounterResult = "kept"
	CounterReset CounterResult = "reset"
	// CounterResumed goes on from what is left of an earlier count. That differs from
	// caller to caller, and may be nothing.
	CounterResumed CounterResult = "resumed"
)

// Callers are those of a plan's callers whose counters fare alike.
type Callers string

// The groups of callers.
const (
	AllCallers     Callers = "all"
	WithAccount    Callers = "with_account"
	WithoutAccount Callers = "without_account"
)

// CounterEffect is what a change of a plan does to one rule's counters.
type CounterEffect struct {
	Rule    string        `json:"rule"`
	Callers Callers       `json:"callers" enum:"all,with_account,without_account"`
	Result  CounterResult `json:"result" enum:"kept,reset,resumed" doc:"resumed goes on from what is left of an earlier count, which may be nothing"`
	Version int64         `json:"version,omitempty" doc:"The latest version whose count is resumed"`
	Counted string        `json:"counted,omitempty" doc:"What the kept or resumed amount is of, if the rule now counts something else"`
	Delayed bool          `json:"delayed,omitempty" doc:"The rule becomes synced, so each instance takes up to a second to learn the count"`
}
