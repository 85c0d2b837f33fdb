// Package consoleui has the views for handlers/console, with one .templ file for each page.
package consoleui

import (
	"net/url"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// The paths of the console's sections. Pages that create something are under /new, so that they cannot
// collide with a resource's name.
const (
	Home     = "/console"
	Plans    = Home + "/plans"
	Accounts = Home + "/accounts"
	Billing  = Home + "/billing"
	Keys     = Home + "/keys"
	Networks = Home + "/networks"
	Requests = Home + "/requests"
	Events   = Home + "/events"
	Webhooks = Home + "/webhooks"
	Mail     = Home + "/mail"
	SignIn   = Home + "/sign-in"
	SSO      = Home + "/sso"
	// SSOCallback is the redirect URI that the identity provider must know.
	SSOCallback = SSO + "/callback"
	Search      = Home + "/search"
	Try         = Home + "/try"
	Tokens      = Home + "/tokens"
	Operators   = Home + "/operators"
	Audit       = Home + "/audit"
	Settings    = Home + "/settings"
	Gateway     = Home + "/gateway"
	FirstRun    = Home + "/first-run"
	New         = Home + "/new"
)

// PlanURL is the path of a plan's page.
func PlanURL(plan string) string { return Plans + "/" + plan }

// AccountURL is the path of an account's page.
func AccountURL(account string) string { return Accounts + "/" + account }

// KeyURL is the path of a key's page.
func KeyURL(name model.KeyName) string { return AccountURL(name.Account) + "/keys/" + name.Key }

func operatorURL(action, email string) string {
	return Operators + "/" + action + "?email=" + url.QueryEscape(email)
}

// PlanBreadcrumbs links to the list of plans and, if a name is given, to that plan.
func PlanBreadcrumbs(plan ...string) []ui.Link {
	return breadcrumbs("Plans", Plans, plan)
}

// AccountBreadcrumbs links to the list of accounts and, if a name is given, to that account.
func AccountBreadcrumbs(account ...string) []ui.Link {
	return breadcrumbs("Accounts", Accounts, account)
}

// breadcrumbs returns a link to a list, followed by a link to each named item's page.
func breadcrumbs(label, listURL string, names []string) []ui.Link {
	links := []ui.Link{{Label: label, URL: listURL}}
	for _, name := range names {
		links = append(links, ui.Link{Label: name, URL: listURL + "/" + name})
	}
	return links
}

// WebhookURL is the path of a webhook's page.
func WebhookURL(webhook string) string { return Webhooks + "/" + webhook }

// WebhookBreadcrumbs links to the list of webhooks and, if a name is given, to that webhook.
func WebhookBreadcrumbs(webhook ...string) []ui.Link {
	return breadcrumbs("Webhooks", Webhooks, webhook)
}

// EventBreadcrumbs links to the list of events.
func EventBreadcrumbs() []ui.Link {
	return breadcrumbs("Events", Events, nil)
}

// KeyBreadcrumbs leads to an account's keys.
func KeyBreadcrumbs(account string) []ui.Link {
	return append(AccountBreadcrumbs(account), ui.Link{Label: "Keys", URL: KeysTab.URL(account)})
}
