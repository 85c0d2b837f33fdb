package model

import (
	"net/url"
	"strings"
)

// The placeholders of a plan's upgrade URL.
const (
	accountPlaceholder    = "{account}"
	externalIDPlaceholder = "{external_id}"
)

// UpgradeURLFor returns the plan's upgrade URL with its placeholders filled in for an account.
func (p *Plan) UpgradeURLFor(account *Account) string {
	// A space as %20 is right in every part of a URL, whereas "+" is right only in a query.
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	return strings.NewReplacer(accountPlaceholder, escape(account.Name), externalIDPlaceholder, escape(account.ExternalID)).Replace(p.UpgradeURL)
}

func (p *Plan) hasUpgradePlaceholder() bool {
	return strings.Contains(p.UpgradeURL, accountPlaceholder) || strings.Contains(p.UpgradeURL, externalIDPlaceholder)
}
