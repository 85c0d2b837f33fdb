package model

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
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
		e.lossesHash = sha256.Sum256(fmt.Append(e.lossesHash[:], loss))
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

// LossWarnings says what will become of each override, for a change to one account.
func (e *Effects) LossWarnings() (warnings []string) {
	for _, loss := range e.Overrides {
		warnings = append(warnings, fmt.Sprintf("the override %s will be %s", loss.Override, loss.Result()))
	}
	if more := e.UnlistedLosses(); more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more will be deleted or cut", more))
	}
	return warnings
}

// LossesSummary counts the losses, and says that they are final.
func (e *Effects) LossesSummary() string {
	return fmt.Sprintf("Overrides and top-ups: %s deleted, %s cut. Rolling the plan back does not restore one that is deleted or lowered.",
		FormatAmount(int64(e.OverridesDeleted)), FormatAmount(int64(e.OverridesCut)))
}

// PlanEffect is whom the change of a plan affects, and what becomes of its counters.
type PlanEffect struct {
	Plan          string          `json:"plan"`
	Accounts      int64           `json:"accounts" doc:"How many are on the plan afterwards"`
	KeylessBefore string          `json:"keyless_before,omitempty" doc:"The plan that covered all checks without a key, if any"`
	KeylessAfter  string          `json:"keyless_after,omitempty" doc:"The plan that covers them afterwards; without one they get 401"`
	Counters      []CounterEffect `json:"counters,omitempty" doc:"One for each rule, or two where callers without an account fare differently"`
}

// KeylessSentence says what the change means to requests without a key, if anything.
func (p *PlanEffect) KeylessSentence() string {
	covered, covers := strings.EqualFold(p.KeylessBefore, p.Plan), strings.EqualFold(p.KeylessAfter, p.Plan)
	switch {
	case covered && covers:
		return "It applies to all requests without a key."
	case covers && p.KeylessBefore == "":
		return "It starts to apply to all requests without a key, which were refused with 401."
	case covers:
		return "It starts to apply to all requests without a key, in place of the plan " + p.KeylessBefore + "."
	case covered && p.KeylessAfter == "":
		return "It stops applying to requests without a key: all of them will be refused with 401."
	case covered:
		return "It stops applying to requests without a key: all of them move to the plan " + p.KeylessAfter + "."
	}
	return ""
}

// CounterSentences says what becomes of the counters, naming together the rules that fare alike.
func (p *PlanEffect) CounterSentences() []string {
	var (
		sentences []string
		rules     = map[string][]string{}
	)
	for _, counter := range p.Counters {
		sentence := counter.describe()
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
		rules[sentence] = append(rules[sentence], counter.Rule)
	}
	for i, sentence := range sentences {
		sentences[i] = sentence + ": " + strings.Join(rules[sentence], ", ") + "."
	}
	if slices.ContainsFunc(p.Counters, func(c CounterEffect) bool { return c.Result == CounterReset }) {
		sentences = append(sentences, "A caller who had the same rule under another plan goes on from that count.")
	}
	return sentences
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

func (c CounterEffect) describe() string {
	var text string
	switch c.Result {
	case CounterKept:
		text = "Counters that keep what was spent"
	case CounterReset:
		text = "Counters that start from zero"
	case CounterResumed:
		text = fmt.Sprintf("Counters that resume what is left of their count under version %d, if anything", c.Version)
	}
	switch c.Callers {
	case WithAccount:
		text += ", for accounts"
	case WithoutAccount:
		text += ", for callers without an account"
	case AllCallers:
	}
	if c.Counted != "" {
		text += ", although it was counted in " + c.Counted
	}
	if c.Delayed {
		text += ", once each instance has synced"
	}
	return text
}
