package consoleui

import (
	"net/url"

	"github.com/quotaline/quotaline/web/ui"
)

// AccountTab is one of an account's pages, as the end of its path.
type AccountTab string

// The tabs.
const (
	UsageTab    AccountTab = ""
	LimitsTab   AccountTab = "/limits"
	KeysTab     AccountTab = "/keys"
	BillingTab  AccountTab = "/billing"
	ActivityTab AccountTab = "/activity"
	SettingsTab AccountTab = "/settings"
)

var accountTabs = []struct {
	AccountTab
	label string
}{
	{UsageTab, "Usage"}, {LimitsTab, "Limits"}, {KeysTab, "Keys"}, {BillingTab, "Billing"}, {ActivityTab, "Activity"}, {SettingsTab, "Settings"},
}

// URL is the path of an account's tab.
func (tab AccountTab) URL(account string) string { return AccountURL(account) + string(tab) }

// withReturnURL adds the "next" parameter to a form's URL, so that the form returns to the current page.
func withReturnURL(layout ui.Layout, form string) string {
	u, _ := url.Parse(form) // It is made of paths and names that are valid.
	return ui.WithQuery(u, "next", layout.URL.RequestURI())
}

func (a Account) tabs(current AccountTab) (links []ui.Link) {
	for _, tab := range accountTabs {
		links = append(links, ui.Link{Label: tab.label, URL: a.WithRange(tab.URL(a.Account().Name)), Current: tab.AccountTab == current})
	}
	return links
}

// title names the tab too, so that a browser's tabs and history tell them apart.
func (a Account) title(current AccountTab) string {
	for _, tab := range accountTabs {
		if tab.AccountTab == current && current != UsageTab {
			return tab.label + " · " + a.Account().Title()
		}
	}
	return a.Account().Title()
}

func (a Account) path() string {
	return AccountURL(a.Account().Name)
}

// formURL is the URL of one of the account's forms, which returns to the current tab.
func (a Account) formURL(name string) string {
	return withReturnURL(a.Layout, a.path()+"/"+name)
}
