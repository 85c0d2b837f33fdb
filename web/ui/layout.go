// Package ui has the templ components that the console and the portal share: the page layout, forms,
// lists, charts and formatting. The pages themselves are in web/consoleui and web/portalui.
//
// A page takes a [Layout], wraps its content in [Layout.WithNavigation] and starts with [PageHeader].
// A page that is only a form needs no template: describe it with a [FormSpec]. Views only render the
// data that they are given. After editing a .templ file, run make generate.
package ui

import (
	"cmp"
	"net/url"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

// Link is a link in the navigation, in breadcrumbs or in tabs.
type Link struct {
	Label string
	URL   string
	// Current marks the link to the current page or section.
	Current bool
	// BadgeCount is the number of items that need attention there.
	BadgeCount int64
}

// NavGroup is some links of the navigation under one heading.
type NavGroup struct {
	Label string
	Links []Link
}

// Brand is the product name, logo and home link in a page's header.
type Brand struct {
	Name string
	Logo string
	Home string
}

// Layout is the data that every page needs.
type Layout struct {
	Actor model.Actor
	URL   *url.URL
	// Range is the zero value on a page that has neither a range nor a zone of its own.
	Range report.Range
	// PublicURL is the base of the links and commands that a page offers to copy.
	PublicURL string
	// APIURL is the operator's own API, which is what customers call. It may be empty.
	APIURL string
	// TermsURL is the operator's terms of service. It may be empty.
	TermsURL string
	Brand    Brand
	// NavLinks come first in the navigation, without a heading.
	NavLinks  []Link
	NavGroups []NavGroup
	// SearchURL is the path of the site's search page, if it has one.
	SearchURL string
	// ViewerName is shown beside the sign-out button.
	ViewerName string
	// Flash is a one-time message about the viewer's last action.
	Flash  string
	IsDemo bool
	// IsSuspended is true if the viewer's own account is suspended. Every page then shows a notice.
	IsSuspended bool
	// IsPost is true if the page is the response to a form submission.
	IsPost bool
}

// IsAdmin reports whether the viewer has the admin role.
func (l Layout) IsAdmin() bool {
	return l.Actor.MayAdminister() == nil
}

// isOperator reports whether the viewer is in the console, and so is no customer.
func (l Layout) isOperator() bool {
	return l.Actor.MayView() == nil
}

// RequestURL returns where a key can be tried: at the operator's API if that is known, and otherwise here.
func (l Layout) RequestURL() string {
	return cmp.Or(l.APIURL, l.PublicURL+"/check")
}

// CurlCommand returns a command that makes a request with a key's secret.
func (l Layout) CurlCommand(secret string) string {
	return "curl -i -H 'X-API-Key: " + secret + "' " + shellWord(l.RequestURL())
}

// canonicalURL returns the URL of a portal page. Package page adds the owner parameter to it, as it does to
// every link. It returns "" for a console page, and for the response to a form, which a reload must resubmit.
func (l Layout) canonicalURL() string {
	if l.Actor.Scope.AccountID == 0 || l.IsPost {
		return ""
	}
	return l.URL.RequestURI()
}
