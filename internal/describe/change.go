package describe

import (
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Summary says what a change did, without any names or values.
type Summary struct {
	// Text goes between the actor and the name, as in "suspended the account".
	Text string
	// Keywords are additional search terms for the audit log.
	Keywords string
}

// verb describes one operation within a change. Its phrase is followed by "the" and the kind.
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

// LegacyEntry summarizes an audit entry written by version 0.1.0, which did not mark top-ups.
func LegacyEntry(e *model.AuditEntry) Summary {
	return summarize(&e.Change, e.At, false)
}

func summarize(c *model.Change, at time.Time, marksTopUps bool) Summary {
	var verbs []verb
	kind := c.Kind
	switch {
	case c.Kind == model.KindRequest:
		kind, verbs = model.KindAccount, []verb{requestVerb(c)}
	case c.Kind == model.KindCredit:
		kind, verbs = model.KindAccount, []verb{{"added a credit to", "credits credited balance payment"}}
	case c.Kind == model.KindInvitation && c.Action == model.Create:
		kind, verbs = model.KindAccount, []verb{{"invited a colleague to", "invitations"}}
	case c.Kind == model.KindInvitation:
		kind, verbs = model.KindAccount, []verb{{"withdrew an invitation to", "invitations colleague"}}
	case c.Action == model.Update, c.Action == model.Create && c.Kind == model.KindNetwork:
		verbs = fieldVerbs(c, at, marksTopUps)
	}
	if len(verbs) == 0 {
		verbs = []verb{actionVerbs[c.Action]}
	}
	phrases, keywords := make([]string, len(verbs)), []string{string(c.Action)}
	for i, v := range verbs {
		phrases[i] = v.phrase
		keywords = append(keywords, v.keywords)
	}
	return Summary{Text: strings.Join(phrases, " and ") + " the " + string(kind), Keywords: strings.Join(keywords, " ")}
}

// fieldVerbs returns the verbs of the changed fields that have their own.
func fieldVerbs(c *model.Change, at time.Time, marksTopUps bool) (verbs []verb) {
	for _, field := range c.Fields {
		if field.Field == "next_plan" && field.To == "" && hasMovedToNextPlan(c, field.From) {
			continue
		}
		if field.Field == "overrides" {
			verbs = append(verbs, overrideVerbs(field, at, marksTopUps)...)
		} else if v, ok := fieldVerb(c.Kind, field); ok && !slices.Contains(verbs, v) {
			verbs = append(verbs, v)
		}
	}
	return verbs
}

// hasMovedToNextPlan distinguishes a scheduled change that took effect from one that was cancelled.
func hasMovedToNextPlan(c *model.Change, nextPlan string) bool {
	name, _, _ := strings.Cut(nextPlan, " ")
	return slices.ContainsFunc(c.Fields, func(f model.FieldChange) bool { return f.Field == "plan" && f.To == name })
}

func requestVerb(c *model.Change) verb {
	switch {
	case c.Action == model.Create:
		return verb{"made a request for", "requested asked"}
	case len(c.Fields) == 0: // The fields were erased when the account was deleted.
		return verb{"decided a request of", ""}
	}
	return verb{c.Fields[0].To + " a request of", ""}
}

// fieldVerb returns the verb for a field whose change is an operation in itself, such as a suspension.
func fieldVerb(kind model.Kind, field model.FieldChange) (verb, bool) {
	isSet := field.To != ""
	switch {
	case field.Field == "name":
		return verb{"renamed", ""}, true
	case kind == model.KindAccount && field.Field == "plan":
		return verb{"changed the plan of", "moved"}, true
	case kind == model.KindAccount && field.Field == "next_plan" && isSet:
		return verb{"scheduled a change of plan for", "next_plan"}, true
	case kind == model.KindAccount && field.Field == "next_plan":
		return verb{"cancelled the scheduled change of plan for", "next_plan canceled"}, true
	case kind == model.KindAccount && field.Field == "suspended" && isSet:
		return verb{"suspended", "suspensions"}, true
	case kind == model.KindAccount && field.Field == "suspended":
		return verb{"lifted the suspension of", "suspensions resumed"}, true
	case kind == model.KindKey && (field.Field == "budget" || field.Field == "spend_budget"):
		return verb{"changed the budget of", "budgets"}, true
	case kind == model.KindKey && field.Field == "labels":
		return verb{"changed the labels of", ""}, true
	case kind == model.KindKey && field.Field == "paused" && isSet:
		return verb{"paused", ""}, true
	case kind == model.KindKey && field.Field == "paused":
		return verb{"resumed", "unpaused"}, true
	case kind == model.KindKey && slices.Contains([]string{"routes", "networks", "origins"}, field.Field):
		return verb{"changed the restrictions of", "restricted"}, true
	case kind == model.KindNetwork && field.To == string(model.Block) && field.Field == "action":
		return verb{"blocked", "address"}, true
	case kind == model.KindNetwork && field.Field == "action":
		return verb{"exempted", "address"}, true
	case kind == model.KindCounter:
		return verb{"set", "reset adjusted usage"}, true
	case kind == model.KindOperator && field.Field == "role":
		return verb{"changed the role of", ""}, true
	case kind == model.KindOperator && field.Field == "password":
		return verb{"set the password of", ""}, true
	case kind == model.KindOperator && field.Field == "password link":
		return verb{"issued a password link for", ""}, true
	case kind == model.KindOperator && field.Field == "single sign-on":
		return verb{"set up single sign-on for", "sso oidc"}, true
	case kind == model.KindWebhook && field.Field == "disabled" && isSet:
		return verb{"disabled", ""}, true
	case kind == model.KindWebhook && field.Field == "disabled":
		return verb{"enabled", ""}, true
	}
	return verb{}, false
}
