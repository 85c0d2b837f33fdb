package console

import (
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/static"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (c console) setLayout(req *page.Request) (err error) {
	req.Brand = ui.Brand{Name: "Quotaline", Logo: static.URL("logo.svg"), Home: consoleui.Home}
	req.IsDemo, err = c.Report.IsDemo(req)
	if err != nil || req.Actor == (model.Actor{}) {
		return err
	}
	approvals := req.NavLink("Approvals", consoleui.Requests)
	approvals.BadgeCount, err = c.Report.PendingRequests(req, req.Actor)
	if err != nil {
		return err
	}
	req.ViewerName, req.SearchURL = req.Actor.Name, consoleui.Search
	req.NavLinks = []ui.Link{req.NavLink("Overview", consoleui.Home)}
	req.NavGroups = []ui.NavGroup{
		{Label: "Customers", Links: []ui.Link{
			req.NavLink("Accounts", consoleui.Accounts, consoleui.New+"/account"),
			req.NavLink("Keys", consoleui.Keys),
			approvals,
			req.NavLink("Billing", consoleui.Billing),
		}},
		{Label: "Limits", Links: []ui.Link{
			req.NavLink("Plans", consoleui.Plans, consoleui.New+"/plan"),
			req.NavLink("Networks", consoleui.Networks, consoleui.New+"/network"),
			req.NavLink("Test a request", consoleui.Try),
		}},
		{Label: "Activity", Links: []ui.Link{
			req.NavLink("Events", consoleui.Events),
			req.NavLink("Audit log", consoleui.Audit),
		}},
		{Label: "Administration", Links: c.administrationLinks(req)},
	}
	return nil
}

func (c console) administrationLinks(req *page.Request) []ui.Link {
	links := []ui.Link{
		req.NavLink("Operators", consoleui.Operators, consoleui.New+"/operator"),
		req.NavLink("Tokens", consoleui.Tokens, consoleui.New+"/token"),
	}
	if !req.IsAdmin() {
		return links
	}
	links = append(links, req.NavLink("Webhooks", consoleui.Webhooks, consoleui.New+"/webhook"))
	if c.Auth.SendsMail {
		links = append(links, req.NavLink("Mail", consoleui.Mail))
	}
	return append(links, req.NavLink("Settings", consoleui.Settings))
}
