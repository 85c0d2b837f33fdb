package describe

import (
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Summary says what a change did. It contains no names or values.
type Summary struct {
	// Text goes between the actor and the name, as in "suspended the account".
	Text string
	// Keywords are further words that a person may search for.
	Keywords string
}

// verb is one thing that a change did. Its phrase is followed by "the" and the kind.
type verb struct {
	phrase, keywords string
}

var actionVerbs = map[model.Action]verb{
	model.Create: {"created", "new"},
	model.Update: {"updated", "changed edited"},
	model.Delete: {"deleted", "removed"},
	model.Rotate: {"rotated", "rotation"},
	model.Revoke: {"revoked", "revocation"},
	model.Test:   {"tested", ""},
}

// Change summarizes a change that was made at the given time.
func Change(c *model.Change, at time.Time) Summary {
	return summarize(c, at, true)
}

// LegacyEntry summarizes an audit entry of the first release, which does not mark top-ups.
func LegacyEntry(e *model.AuditEntry) Summary {
	return summarize(&e.Change, e.At, false)
}

func summarize(c *model.Change, at time.Time, marksTopUps bool) Summary {
	kind, verbs := c.Kind, []verb(nil)
	switch {
	case c.Kind == model.KindRequest:
		kind, verbs = model.KindAccount, []verb{requestVerb(c)}
	case c.Action == model.Update:
		for _, field := range c.Fields {
			if field.Field == "overrides" {
				verbs = append(verbs, overrideVerbs(field, at, marksTopUps)...)
			} else if v, named := fieldVerb(c.Kind, field); named {
				verbs = append(verbs, v)
			}
		}
	}
	if len(verbs) == 0 {
		verbs = []verb{actionVerbs[c.Action]}
	}
	phrases, keywords := make([]string, len(verbs)), []string{string(c.Action)}
	for i, v := range verbs {
		phrases[i], keywords = v.phrase, append(keywords, v.keywords)
	}
	return Summary{Text: strings.Join(phrases, " and ") + " the " + string(kind), Keywords: strings.Join(keywords, " ")}
}

func requestVerb(c *model.Change) verb {
	switch {
	case c.Action == model.Create:
		return verb{"made a request for", "requested asked"}
	case len(c.Fields) == 0: // they were erased with the account
		return verb{"decided a request of", ""}
	}
	return verb{c.Fields[0].To + " a request of", ""}
}

// fieldVerb names the changes of a field that are operations of their own.
func fieldVerb(kind model.Kind, field model.FieldChange) (_ verb, named bool) {
	isSet := field.To != ""
	switch {
	case field.Field == "name":
		return verb{"renamed", ""}, true
	case kind == model.KindAccount && field.Field == "plan":
		return verb{"changed the plan of", "moved"}, true
	case kind == model.KindAccount && field.Field == "suspended" && isSet:
		return verb{"suspended", "suspensions"}, true
	case kind == model.KindAccount && field.Field == "suspended":
		return verb{"lifted the suspension of", "suspensions resumed"}, true
	case kind == model.KindKey && field.Field == "budget":
		return verb{"changed the budget of", "budgets"}, true
	case kind == model.KindCounter:
		return verb{"set", "reset adjusted usage"}, true
	case kind == model.KindOperator && field.Field == "role":
		return verb{"changed the role of", ""}, true
	case kind == model.KindOperator && field.Field == "password":
		return verb{"set the password of", ""}, true
	case kind == model.KindOperator && field.Field == "password link":
		return verb{"issued a password link for", ""}, true
	case kind == model.KindWebhook && field.Field == "disabled" && isSet:
		return verb{"disabled", ""}, true
	case kind == model.KindWebhook && field.Field == "disabled":
		return verb{"enabled", ""}, true
	}
	return verb{}, false
}

// overrideVerbs compares two lists of overrides, as [auditFields] writes them.
func overrideVerbs(field model.FieldChange, at time.Time, marksTopUps bool) (verbs []verb) {
	before, after := loggedOverrides(field.From, at), loggedOverrides(field.To, at)
	added, removed := without(after, before), without(before, after)
	for _, sort := range []struct {
		noun, keywords string
		is             func(loggedOverride) bool
	}{
		{"a top-up", "top-ups topups topped up", func(o loggedOverride) bool { return o.topUp }},
		{"a top-up or override", "top-ups topups topped up overrides", func(o loggedOverride) bool { return !marksTopUps && o.likeTopUp }},
		{"an override", "overrides", func(o loggedOverride) bool { return !o.topUp && (marksTopUps || !o.likeTopUp) }},
	} {
		switch adds, removes := slices.ContainsFunc(added, sort.is), slices.ContainsFunc(removed, sort.is); {
		case adds && removes:
			verbs = append(verbs, verb{"changed " + sort.noun + " of", sort.keywords})
		case adds:
			verbs = append(verbs, verb{"added " + sort.noun + " to", sort.keywords})
		case removes:
			verbs = append(verbs, verb{"removed " + sort.noun + " from", sort.keywords})
		}
	}
	return verbs
}

// loggedOverride is what [model.Override.String] says of an override.
type loggedOverride struct {
	// terms leave out the rule, since an override stays the same one when its rule is renamed.
	terms string
	topUp bool
	// likeTopUp says that it is not marked as one, but is an extra that expires.
	likeTopUp bool
}

// loggedOverrides leaves out those that had expired, which any save drops.
func loggedOverrides(text string, at time.Time) (active []loggedOverride) {
	for item := range strings.SplitSeq(text, "; ") {
		_, terms, _ := strings.Cut(item, " ")
		unmarked, topUp := strings.CutSuffix(terms, " (top-up)")
		_, until, expires := strings.Cut(unmarked, " until ")
		if item != "" && !(model.Override{ExpiresAt: model.DateTime(until)}).HasExpired(at) {
			active = append(active, loggedOverride{terms: terms, topUp: topUp, likeTopUp: !topUp && expires && strings.HasPrefix(terms, "+")})
		}
	}
	return active
}

// without removes one item of the list for each of the others.
func without(list, others []loggedOverride) []loggedOverride {
	list = slices.Clone(list)
	for _, other := range others {
		if i := slices.Index(list, other); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}
