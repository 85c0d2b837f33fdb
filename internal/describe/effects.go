package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// Keyless says how a plan change affects requests without a key. It returns "" if it does not.
func Keyless(p *model.PlanEffect) string {
	appliedBefore, appliesAfter := strings.EqualFold(p.KeylessBefore, p.Plan), strings.EqualFold(p.KeylessAfter, p.Plan)
	switch {
	case appliedBefore && appliesAfter:
		return "It applies to all requests without a key."
	case appliesAfter && p.KeylessBefore == "":
		return "It starts to apply to all requests without a key, which were rejected with 401."
	case appliesAfter:
		return "It starts to apply to all requests without a key, in place of the plan " + p.KeylessBefore + "."
	case appliedBefore && p.KeylessAfter == "":
		return "It stops applying to requests without a key: all of them will be rejected with 401."
	case appliedBefore:
		return "It stops applying to requests without a key: all of them move to the plan " + p.KeylessAfter + "."
	}
	return ""
}

// Counters says what happens to a plan's counters, in one sentence for each distinct result.
func Counters(p *model.PlanEffect) []string {
	var (
		sentences []string
		rules     = map[string][]string{}
	)
	for _, counter := range p.Counters {
		sentence := counterEffect(counter)
		if !slices.Contains(sentences, sentence) {
			sentences = append(sentences, sentence)
		}
		rules[sentence] = append(rules[sentence], counter.Rule)
	}
	for i, sentence := range sentences {
		sentences[i] = sentence + ": " + strings.Join(rules[sentence], ", ") + "."
	}
	if slices.ContainsFunc(p.Counters, func(c model.CounterEffect) bool { return c.Result == model.CounterReset }) {
		sentences = append(sentences, "A caller who had the same rule under another plan continues from that count.")
	}
	return sentences
}

func counterEffect(c model.CounterEffect) string {
	var text string
	switch c.Result {
	case model.CounterKept:
		text = "Counters that keep what was spent"
	case model.CounterReset:
		text = "Counters that start from zero"
	case model.CounterResumed:
		text = fmt.Sprintf("Counters that resume what is left of their count under version %d, if anything", c.Version)
	}
	switch c.Callers {
	case model.WithAccount:
		text += ", for accounts"
	case model.WithoutAccount:
		text += ", for callers without an account"
	case model.AllCallers:
	}
	if c.WithoutLabel != "" {
		text += ", for requests without the label " + c.WithoutLabel
	}
	if c.CountedWithoutLabel != "" {
		text += ", but only what requests without the label " + c.CountedWithoutLabel + " spent"
	}
	if c.Counted != "" {
		text += ", although it was counted in " + c.Counted
	}
	if c.Delayed {
		text += ", once each instance has synced"
	}
	return text
}

// Losses counts the overrides that a change deletes or lowers, and warns that this is permanent.
func Losses(e *model.Effects) string {
	return fmt.Sprintf("Overrides and top-ups: %s deleted, %s cut. Rolling the plan back does not restore one that is deleted or lowered.",
		model.FormatAmount(int64(e.OverridesDeleted)), model.FormatAmount(int64(e.OverridesCut)))
}

// LossWarnings returns a warning for each override that a change to one account deletes or lowers.
func LossWarnings(e *model.Effects) (warnings []string) {
	for _, loss := range e.Overrides {
		warnings = append(warnings, fmt.Sprintf("the override %s will be %s", loss.Override.FormatIn(loss.Measure), LossResult(loss)))
	}
	if more := e.UnlistedLosses(); more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more will be deleted or cut", more))
	}
	return warnings
}

// LossResult says what happens to an override: "deleted" or "cut to 10".
func LossResult(l model.OverrideLoss) string {
	if l.CutTo == nil {
		return "deleted"
	}
	text := "cut to " + l.Format(*l.CutTo)
	if l.Override.Limit == nil {
		text += " in effect"
	}
	return text
}
