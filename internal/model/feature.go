package model

import (
	"slices"

	"github.com/quotaline/quotaline/internal/route"
)

// Feature is something that can be stored, and that an older instance would
// misread or ignore. A write cannot be the first to use one while such an instance
// runs, and once it is in use such an instance refuses to start.
type Feature struct {
	// Name is stored, so it never changes.
	Name string
	// Description completes "This change uses …".
	Description string
}

var (
	partialPlaceholders = Feature{
		Name:        "partial_placeholders",
		Description: `a route with a placeholder for part of a segment, such as "/login.{format}"`,
	}
	stackedLimits    = Feature{Name: "stacked_limits", Description: "more than one limit override of a rule"}
	olderSecrets     = Feature{Name: "older_secrets", Description: "more than one old secret of a key"}
	disabledWebhooks = Feature{Name: "disabled_webhooks", Description: "a disabled webhook"}
	// SeparateTopUps is lost on a release that keeps one top-up for each rule and period.
	SeparateTopUps = Feature{Name: "separate_top_ups", Description: "more than one top-up of a quota in a period"}
)

// Features lists all that this build understands.
var Features = []Feature{partialPlaceholders, stackedLimits, olderSecrets, disabledWebhooks, SeparateTopUps}

// Features returns those that the plan uses.
func (p *Plan) Features() (used []Feature) {
	if slices.ContainsFunc(p.routePatterns(), hasPartialPlaceholder) {
		used = append(used, partialPlaceholders)
	}
	return used
}

func (p *Plan) routePatterns() (patterns []string) {
	for i := range p.Rules {
		patterns = append(patterns, p.Rules[i].Routes...)
	}
	for _, cost := range p.Costs {
		patterns = append(patterns, cost.Route)
	}
	return patterns
}

func hasPartialPlaceholder(text string) bool {
	pattern, err := route.ParsePattern(text)
	return err == nil && pattern.HasPartialPlaceholder()
}

// Features returns those that the account uses.
func (a *Account) Features() (used []Feature) {
	for i, override := range a.Overrides {
		if IsSuperseded(a.Overrides, i) {
			used = append(used, stackedLimits)
		}
		if override.TopUp && slices.ContainsFunc(a.Overrides[:i], override.mergesWith) {
			used = append(used, SeparateTopUps)
		}
	}
	return used
}

// Features returns those that the key uses.
func (k *Key) Features() (used []Feature) {
	if len(k.OlderSecrets) > 0 {
		used = append(used, olderSecrets)
	}
	return used
}

// Features returns those that the webhook uses.
func (w *Webhook) Features() (used []Feature) {
	if w.Disabled {
		used = append(used, disabledWebhooks)
	}
	return used
}
