// Package consoleui is the pages of the console.
package consoleui

import (
	"net/url"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

// The console's sections. A page that creates something lives under /new,
// where no name can collide with it.
const (
	Home      = "/console"
	Plans     = Home + "/plans"
	Accounts  = Home + "/accounts"
	Billing   = Home + "/billing"
	Keys      = Home + "/keys"
	Requests  = Home + "/requests"
	Events    = Home + "/events"
	Webhooks  = Home + "/webhooks"
	Try       = Home + "/try"
	Tokens    = Home + "/tokens"
	Operators = Home + "/operators"
	Audit     = Home + "/audit"
	Settings  = Home + "/settings"
	New       = Home + "/new"
)

// PlanURL is the path of a plan's page.
func PlanURL(plan string) string { return Plans + "/" + plan }

// AccountURL is the path of an account's page.
func AccountURL(account string) string { return Accounts + "/" + account }

// KeyURL is the path of a key's page.
func KeyURL(name model.KeyName) string { return AccountURL(name.Account) + "/keys/" + name.Key }

func operatorURL(task, email string) string {
	return Operators + "/" + task + "?email=" + url.QueryEscape(email)
}

// PlanTrail leads to the list of plans and, given a name, on to that plan.
func PlanTrail(plan ...string) []ui.Link {
	trail := []ui.Link{{Label: "Plans", URL: Plans}}
	for _, name := range plan {
		trail = append(trail, ui.Link{Label: name, URL: PlanURL(name)})
	}
	return trail
}

// AccountTrail leads to the list of accounts and, given a name, on to that account.
func AccountTrail(account ...string) []ui.Link {
	trail := []ui.Link{{Label: "Accounts", URL: Accounts}}
	for _, name := range account {
		trail = append(trail, ui.Link{Label: name, URL: AccountURL(name)})
	}
	return trail
}
