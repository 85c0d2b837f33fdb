package describe

import (
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// overrideVerbs compares the old and new lists of overrides, in the text form of [auditFields].
func overrideVerbs(field model.FieldChange, at time.Time, marksTopUps bool) (verbs []verb) {
	before, after := parseLoggedOverrides(field.From, at), parseLoggedOverrides(field.To, at)
	added, removed := without(after, before), without(before, after)
	for _, category := range []struct {
		noun, keywords string
		matches        func(loggedOverride) bool
	}{
		{"a top-up", "top-ups topups topped up", func(o loggedOverride) bool { return o.isTopUp }},
		{"a top-up or override", "top-ups topups topped up overrides", func(o loggedOverride) bool { return !marksTopUps && o.maybeTopUp }},
		{"an override", "overrides", func(o loggedOverride) bool { return !o.isTopUp && (marksTopUps || !o.maybeTopUp) }},
	} {
		switch adds, removes := slices.ContainsFunc(added, category.matches), slices.ContainsFunc(removed, category.matches); {
		case adds && removes:
			verbs = append(verbs, verb{"changed " + category.noun + " of", category.keywords})
		case adds:
			verbs = append(verbs, verb{"added " + category.noun + " to", category.keywords})
		case removes:
			verbs = append(verbs, verb{"removed " + category.noun + " from", category.keywords})
		}
	}
	return verbs
}

// loggedOverride is an override parsed from the output of [model.Override.Format].
type loggedOverride struct {
	// value is the text after the rule's name, so that renaming a rule does not change it.
	value   string
	isTopUp bool
	// maybeTopUp is true for an expiring extra that is not marked as a top-up.
	maybeTopUp bool
}

// parseLoggedOverrides skips overrides that had expired at the given time, since every save drops them.
func parseLoggedOverrides(text string, at time.Time) (active []loggedOverride) {
	for item := range strings.SplitSeq(text, "; ") {
		_, value, _ := strings.Cut(item, " ")
		unmarked, isTopUp := strings.CutSuffix(value, " (top-up)")
		_, until, expires := strings.Cut(unmarked, " until ")
		if item != "" && !(model.Override{ExpiresAt: model.DateTime(until)}).HasExpired(at) {
			active = append(active, loggedOverride{value: value, isTopUp: isTopUp, maybeTopUp: !isTopUp && expires && strings.HasPrefix(value, "+")})
		}
	}
	return active
}

// without returns the multiset difference of list and others.
func without(list, others []loggedOverride) []loggedOverride {
	list = slices.Clone(list)
	for _, other := range others {
		if i := slices.Index(list, other); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}
