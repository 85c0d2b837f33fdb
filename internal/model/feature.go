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
	featurePartialPlaceholders = Feature{
		Name:        "partial_placeholders",
		Description: `a route with a placeholder for part of a segment, such as "/login.{format}"`,
	}
	featureStackedLimits       = Feature{Name: "stacked_limits", Description: "more than one limit override of a rule"}
	featureOlderSecrets        = Feature{Name: "older_secrets", Description: "more than one old secret of a key"}
	featureDisabledWebhooks    = Feature{Name: "disabled_webhooks", Description: "a disabled webhook"}
	featureNextPlans           = Feature{Name: "next_plans", Description: "a scheduled change of plan (next_plan)"}
	featureUpgradePlaceholders = Feature{Name: "upgrade_placeholders", Description: "{account} or {external_id} in an upgrade_url"}
	featureLabels              = Feature{Name: "labels", Description: `labels (a rule's "when" or "by", or a key's "labels")`}
	featureOverage             = Feature{Name: "overage", Description: `overage (a quota's "included")`}
	featureDefaultPlan         = Feature{Name: "default_plan", Description: "a default plan"}
	featureKeyRestrictions     = Feature{Name: "key_restrictions", Description: "a key that is paused, or has routes, networks or origins"}
	featureKeySources          = Feature{Name: "key_sources", Description: "further places of a key (key_sources)"}
	featureCORSOrigins         = Feature{Name: "cors_origins", Description: "calls from browsers (cors_origins)"}
	featureSignUp              = Feature{Name: "signup", Description: "a plan for sign-up (signup)"}
	featureTokenLimits         = Feature{Name: "token_limits", Description: "a token that expires, or has the role provision"}
	// FeatureSingleSignOn is needed because an older release does not count an admin who has no password, and
	// so would offer to create the first admin.
	FeatureSingleSignOn = Feature{Name: "single_sign_on", Description: "single sign-on"}
	// FeatureNetworks is used by any entry of the list of networks.
	FeatureNetworks = Feature{Name: "networks", Description: "a blocked or exempt network"}
	// FeatureMoney also marks that the currency can no longer change.
	FeatureMoney = Feature{Name: "money", Description: "money (prices, a prepaid balance, a credit or a spend_budget)"}
	// FeatureSeparateTopUps is needed because older releases keep only one top-up per rule and period.
	FeatureSeparateTopUps = Feature{Name: "separate_top_ups", Description: "more than one top-up of a quota in a period"}
	// FeatureMeters is never recorded as used, because older instances may run beside those that have it.
	// The billing periods in which they do are not exact.
	FeatureMeters = Feature{Name: "meters", Description: "an exact bill"}
)

// Features lists every feature that this build supports.
var Features = []Feature{
	featurePartialPlaceholders, featureStackedLimits, featureOlderSecrets, featureDisabledWebhooks, FeatureSeparateTopUps,
	FeatureMeters, featureNextPlans, featureUpgradePlaceholders, featureLabels, featureOverage, FeatureMoney, featureDefaultPlan,
	featureKeyRestrictions, featureKeySources, featureCORSOrigins, FeatureNetworks, featureSignUp, featureTokenLimits,
	FeatureSingleSignOn,
}

// Features returns the features that the plan uses.
func (p *Plan) Features() (used []Feature) {
	if slices.ContainsFunc(p.Routes(), hasPartialPlaceholder) {
		used = append(used, featurePartialPlaceholders)
	}
	if p.HasLabelledRule() {
		used = append(used, featureLabels)
	}
	if slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Included != nil }) {
		used = append(used, featureOverage)
	}
	if p.IsPriced() {
		used = append(used, FeatureMoney)
	}
	if p.hasUpgradePlaceholder() {
		used = append(used, featureUpgradePlaceholders)
	}
	if p.Default {
		used = append(used, featureDefaultPlan)
	}
	if p.SignUp {
		used = append(used, featureSignUp)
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
			used = append(used, featureStackedLimits)
		}
		if override.TopUp && slices.ContainsFunc(a.Overrides[:i], override.canMergeWith) {
			used = append(used, FeatureSeparateTopUps)
		}
	}
	if a.NextPlan != nil {
		used = append(used, featureNextPlans)
	}
	if a.LowBalance != nil {
		used = append(used, FeatureMoney)
	}
	return used
}

// Features returns the features that the key uses.
func (k *Key) Features() (used []Feature) {
	if len(k.OlderSecrets) > 0 {
		used = append(used, featureOlderSecrets)
	}
	if len(k.Labels) > 0 {
		used = append(used, featureLabels)
	}
	if k.SpendBudget != nil {
		used = append(used, FeatureMoney)
	}
	if k.Paused || k.IsRestricted() {
		used = append(used, featureKeyRestrictions)
	}
	return used
}

// Features returns the features that the webhook uses.
func (w *Webhook) Features() (used []Feature) {
	if w.Disabled {
		used = append(used, featureDisabledWebhooks)
	}
	return used
}

// Features returns the features that the token uses.
func (t *Token) Features() (used []Feature) {
	if !t.ExpiresAt.IsZero() || t.Role == RoleProvision {
		used = append(used, featureTokenLimits)
	}
	return used
}
