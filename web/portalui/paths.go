// Package portalui has the views for handlers/portal, with one .templ file for each page.
package portalui

import (
	"net/url"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// The paths of the portal's pages. The session decides which account they show.
const (
	Home         = "/portal"
	Explore      = Home + usagePath
	Keys         = Home + "/keys"
	NewKey       = Home + "/new-key"
	Plan         = Home + "/plan"
	RequestPlan  = Home + "/ask-for-plan"
	RequestQuota = Home + "/ask-for-more"
	Billing      = Home + "/billing"
	Credits      = Home + "/credits"
	Events       = Home + "/events"
	Logo         = Home + "/logo"
	People       = Home + "/people"
	Switch       = Home + "/switch"
	SignIn       = Home + "/sign-in"
	SignUp       = Home + "/sign-up"
	LinkSent     = Home + "/link-sent"
	FirstRequest = Home + "/first-request"
	Unsubscribe  = Home + "/unsubscribe"
)

// DefaultProductName stands in until the operator has named the product.
const DefaultProductName = "API usage"

// LogoURL is the path of one version of the logo.
func LogoURL(hash string) string { return Logo + "?v=" + hash }

// usagePath follows the path of an overview, and leads to the explorer of the same account or key.
const usagePath = "/usage"

func requestQuotaURL(rule string) string { return RequestQuota + "?rule=" + rule }

// KeyURL is the path of a key's page.
func KeyURL(name model.KeyName) string { return Keys + "/" + name.Key }

// OwnedBy returns a URL that shows the page at a path only in the session of one account.
func OwnedBy(accountID int64, path string) string {
	return ui.WithOwner(url.URL{Path: path}, model.Scope{AccountID: accountID}).String()
}
