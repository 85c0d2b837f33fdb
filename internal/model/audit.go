package model

import (
	"slices"
	"strings"
	"time"
)

// AuditEntry is a change, with who made it and when.
type AuditEntry struct {
	ID    int64     `json:"id"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	Change
	Summary string `json:"summary" doc:"What was done, for people. It reads between the actor and the name."`
}

// Description puts a change into words. It holds no names or values.
type Description struct {
	// Summary reads between the actor and the name, as in "suspended the account".
	Summary string
	// Keywords are further words that a person may search for.
	Keywords string
}

// verb is one thing that a change did. Its phrase is followed by "the" and the kind.
type verb struct {
	phrase, keywords string
}

var actionVerbs = map[Action]verb{
	Create: {"created", "new"},
	Update: {"updated", "changed edited"},
	Delete: {"deleted", "removed"},
	Rotate: {"rotated", "rotation"},
	Revoke: {"revoked", "revocation"},
	Test:   {"tested", ""},
}

// Describe words a change that was made at that time.
func (c *Change) Describe(at time.Time) Description {
	return c.describe(at, true)
}

// DescribeUnmarked words an entry of version 0.1.0, which does not mark top-ups.
func (e *AuditEntry) DescribeUnmarked() Description {
	return e.describe(e.At, false)
}

func (c *Change) describe(at time.Time, marksTopUps bool) Description {
	kind, verbs := c.Kind, []verb(nil)
	switch {
	case c.Kind == KindRequest:
		kind, verbs = KindAccount, []verb{c.requestVerb()}
	case c.Action == Update:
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
	return Description{Summary: strings.Join(phrases, " and ") + " the " + string(kind), Keywords: strings.Join(keywords, " ")}
}

func (c *Change) requestVerb() verb {
	switch {
	case c.Action == Create:
		return verb{"made a request for", "requested asked"}
	case len(c.Fields) == 0: // they were erased with the account
		return verb{"decided a request of", ""}
	}
	return verb{c.Fields[0].To + " a request of", ""}
}

// fieldVerb names the changes of a field that are operations of their own.
func fieldVerb(kind Kind, field FieldChange) (_ verb, named bool) {
	isSet := field.To != ""
	switch {
	case field.Field == "name":
		return verb{"renamed", ""}, true
	case kind == KindAccount && field.Field == "plan":
		return verb{"changed the plan of", "moved"}, true
	case kind == KindAccount && field.Field == "suspended" && isSet:
		return verb{"suspended", "suspensions"}, true
	case kind == KindAccount && field.Field == "suspended":
		return verb{"lifted the suspension of", "suspensions resumed"}, true
	case kind == KindKey && field.Field == "budget":
		return verb{"changed the budget of", "budgets"}, true
	case kind == KindCounter:
		return verb{"set", "reset adjusted usage"}, true
	case kind == KindOperator && field.Field == "role":
		return verb{"changed the role of", ""}, true
	case kind == KindOperator && field.Field == "password":
		return verb{"set the password of", ""}, true
	case kind == KindOperator && field.Field == "password link":
		return verb{"issued a password link for", ""}, true
	case kind == KindWebhook && field.Field == "disabled" && isSet:
		return verb{"disabled", ""}, true
	case kind == KindWebhook && field.Field == "disabled":
		return verb{"enabled", ""}, true
	}
	return verb{}, false
}

// overrideVerbs compares two lists of overrides, as [Account.Facts] writes them.
func overrideVerbs(field FieldChange, at time.Time, marksTopUps bool) (verbs []verb) {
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

// loggedOverride is what [Override.String] says of an override.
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
		if item != "" && !hasPassed(Override{ExpiresAt: Moment(until)}.Expiry(), at) {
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
