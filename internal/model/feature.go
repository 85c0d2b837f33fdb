package model

import (
	"slices"

	"github.com/quotaline/quotaline/internal/route"
)

// Feature is a kind of stored data that an older instance would misread or ignore. A write may not be
// the first to use a feature while such an instance is running, and once the feature is in use, such an
// instance refuses to start.
type Feature struct {
	// Name is stored in the database, so it must never change.
	Name string
	// Description completes the sentence "This change uses …".
	Description string
}

var (
	partialPlaceholders = Feature{
		Name:        "partial_placeholders",
		Description: `a route with a placeholder for part of a segment, such as "/login.{format}"`,
	}
	stackedLimits       = Feature{Name: "stacked_limits", Description: "more than one limit override of a rule"}
	olderSecrets        = Feature{Name: "older_secrets", Description: "more than one old secret of a key"}
	disabledWebhooks    = Feature{Name: "disabled_webhooks", Description: "a disabled webhook"}
	nextPlans           = Feature{Name: "next_plans", Description: "a scheduled change of plan (next_plan)"}
	upgradePlaceholders = Feature{Name: "upgrade_placeholders", Description: "{account} or {external_id} in an upgrade_url"}
	labels              = Feature{Name: "labels", Description: `labels (a rule's "when" or "by", or a key's "labels")`}
	overage             = Feature{Name: "overage", Description: `overage (a quota's "included")`}
	defaultPlan         = Feature{Name: "default_plan", Description: "a default plan"}
	keyRestrictions     = Feature{Name: "key_restrictions", Description: "a key that is paused, or has routes, networks or origins"}
	keySources          = Feature{Name: "key_sources", Description: "further places of a key (key_sources)"}
	corsOrigins         = Feature{Name: "cors_origins", Description: "calls from browsers (cors_origins)"}
	signUp              = Feature{Name: "signup", Description: "a plan for sign-up (signup)"}
	tokenLimits         = Feature{Name: "token_limits", Description: "a token that expires, or has the role provision"}
	// SingleSignOn is a feature because an older release takes an admin without a password for none, and offers to create one.
	SingleSignOn = Feature{Name: "single_sign_on", Description: "single sign-on"}
	// Networks is used by any entry of the list of networks.
	Networks = Feature{Name: "networks", Description: "a blocked or exempt network"}
	// Money also marks that the currency can no longer change.
	Money = Feature{Name: "money", Description: "money (prices, a prepaid balance, a credit or a spend_budget)"}
	// SeparateTopUps is a feature because older releases keep only one top-up per rule and period.
	SeparateTopUps = Feature{Name: "separate_top_ups", Description: "more than one top-up of a quota in a period"}
	// Meters is never recorded as used, because older instances may serve beside it. Their periods are not exact.
	Meters = Feature{Name: "meters", Description: "an exact bill"}
)

// Features lists every feature that this build supports.
var Features = []Feature{
	partialPlaceholders, stackedLimits, olderSecrets, disabledWebhooks, SeparateTopUps, Meters, nextPlans, upgradePlaceholders,
	labels, overage, Money, defaultPlan, keyRestrictions, keySources, corsOrigins, Networks, signUp, tokenLimits, SingleSignOn,
}

// Features returns the features that the plan uses.
func (p *Plan) Features() (used []Feature) {
	if slices.ContainsFunc(p.Routes(), hasPartialPlaceholder) {
		used = append(used, partialPlaceholders)
	}
	if p.HasLabelledRule() {
		used = append(used, labels)
	}
	if slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Included != nil }) {
		used = append(used, overage)
	}
	if p.IsPriced() {
		used = append(used, Money)
	}
	if p.hasUpgradePlaceholder() {
		used = append(used, upgradePlaceholders)
	}
	if p.Default {
		used = append(used, defaultPlan)
	}
	if p.SignUp {
		used = append(used, signUp)
	}
	return used
}

func hasPartialPlaceholder(text string) bool {
	pattern, err := route.ParsePattern(text)
	return err == nil && pattern.HasPartialPlaceholder()
}

// Features returns the features that the account uses.
func (a *Account) Features() (used []Feature) {
	for i, override := range a.Overrides {
		if IsSuperseded(a.Overrides, i) {
			used = append(used, stackedLimits)
		}
		if override.TopUp && slices.ContainsFunc(a.Overrides[:i], override.canMergeWith) {
			used = append(used, SeparateTopUps)
		}
	}
	if a.NextPlan != nil {
		used = append(used, nextPlans)
	}
	if a.LowBalance != nil {
		used = append(used, Money)
	}
	return used
}

// Features returns the features that the key uses.
func (k *Key) Features() (used []Feature) {
	if len(k.OlderSecrets) > 0 {
		used = append(used, olderSecrets)
	}
	if len(k.Labels) > 0 {
		used = append(used, labels)
	}
	if k.SpendBudget != nil {
		used = append(used, Money)
	}
	if k.Paused || k.IsRestricted() {
		used = append(used, keyRestrictions)
	}
	return used
}

// Features returns the features that the webhook uses.
func (w *Webhook) Features() (used []Feature) {
	if w.Disabled {
		used = append(used, disabledWebhooks)
	}
	return used
}

// Features returns the features that the token uses.
func (t *Token) Features() (used []Feature) {
	if !t.ExpiresAt.IsZero() || t.Role == RoleProvision {
		used = append(used, tokenLimits)
	}
	return used
}
