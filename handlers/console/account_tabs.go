package console

import (
	"cmp"

	"github.com/a-h/templ"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/web/consoleui"
)

// loadAccount loads what every tab of an account shows.
func (c console) loadAccount(req *page.Request) (consoleui.Account, error) {
	subject, err := c.selectSubject(req)
	if err != nil {
		return consoleui.Account{}, err
	}
	summary, err := req.Summary(subject)
	return consoleui.Account{Layout: req.Layout, Activity: summary}, err
}

// accountTab loads the account for a tab's handler.
func (c console) accountTab(show func(*page.Request, consoleui.Account) (templ.Component, error)) func(*page.Request) (templ.Component, error) {
	return func(req *page.Request) (templ.Component, error) {
		account, err := c.loadAccount(req)
		if err != nil {
			return nil, err
		}
		return show(req, account)
	}
}

func showAccountUsage(req *page.Request, account consoleui.Account) (templ.Component, error) {
	exploration, err := req.Explore(account.Subject)
	return account.Usage(exploration), err
}

func (c console) showAccountLimits(req *page.Request, account consoleui.Account) (_ templ.Component, err error) {
	if len(account.Meters.Shadows) == 0 {
		return account.Limits(), nil
	}
	period := c.Report.InOneGrain(account.Subject, req.Range.Period)
	account.ShadowUsage, err = c.Report.History(req, account.Subject, period, report.Breakdown{DayZone: req.Range.Zone})
	if err != nil {
		return nil, err
	}
	account.ShadowHistory, err = c.Report.ShadowHistory(req, req.Actor, account.Subject, account.ShadowUsage)
	return account.Limits(), err
}

func (c console) listAccountKeys(req *page.Request) (page.List, error) {
	account, err := c.loadAccount(req)
	if err != nil {
		return page.List{}, err
	}
	keys, err := req.Keys(account.Subject)
	return page.List{Listing: keys.Listing, View: account.KeyList(keys)}, err
}

func showAccountBilling(req *page.Request, account consoleui.Account) (templ.Component, error) {
	statements, err := req.Statements(account.Subject)
	return account.Statement(statements), err
}

func (c console) showAccountActivity(req *page.Request, account consoleui.Account) (templ.Component, error) {
	const shownEntries = 6
	latest := model.ListParams{Filter: model.Filter{Account: account.Account().Name}, Limit: shownEntries}
	refusals, refusalsErr := c.Report.LatestRefusals(req, account.Subject)
	denials, denialsErr := c.Report.LatestDenials(req, account.Subject)
	events, eventsErr := c.Report.Events(req, req.Actor, latest.Account, latest)
	changes, changesErr := c.Report.AuditLog(req, req.Actor, latest)
	account.Refusals, account.Denials = refusals, denials
	return account.Latest(events.Items, changes.Items), cmp.Or(refusalsErr, denialsErr, eventsErr, changesErr)
}

func showAccountSettings(_ *page.Request, account consoleui.Account) (templ.Component, error) {
	return account.Settings(), nil
}
