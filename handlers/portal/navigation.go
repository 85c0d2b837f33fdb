package portal

import (
	"cmp"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/static"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

func (p portal) setLayout(req *page.Request) error {
	brand, err := p.Report.Brand(req)
	req.Brand = ui.Brand{Name: cmp.Or(brand.ProductName, portalui.DefaultProductName), Logo: static.URL("logo.svg"), Home: portalui.Home}
	if brand.LogoHash != "" {
		req.Brand.Logo = portalui.LogoURL(brand.LogoHash)
	}
	req.APIURL, req.TermsURL = brand.APIURL, brand.TermsURL
	if err != nil || req.Actor == (model.Actor{}) {
		return err
	}
	req.NavLinks = navLinks(req)
	if err := p.setViewer(req); err != nil {
		return err
	}
	req.IsDemo, err = p.Report.IsDemo(req)
	return err
}

func navLinks(req *page.Request) []ui.Link {
	withRange := func(link ui.Link) ui.Link {
		link.URL = req.WithRange(link.URL)
		return link
	}
	links := []ui.Link{
		withRange(req.NavLink("Overview", portalui.Home, portalui.Credits)),
		withRange(req.NavLink("Usage", portalui.Explore)),
	}
	if req.Actor.Role == model.RoleCustomer {
		links = append(links,
			withRange(req.NavLink("Keys", portalui.Keys, portalui.NewKey)),
			req.NavLink("Plan", portalui.Plan, portalui.RequestPlan, portalui.RequestQuota),
			req.NavLink("Billing", portalui.Billing),
			req.NavLink("Events", portalui.Events),
		)
	}
	if req.Actor.MayManagePeople() == nil {
		links = append(links, req.NavLink("People", portalui.People))
	}
	return links
}

// setViewer fills in who is signed in, whether their account is suspended, and the link to their other accounts.
func (p portal) setViewer(req *page.Request) error {
	account := &model.Account{Name: req.Actor.ScopeName.Account} // The catalog may not have a new account yet.
	if subject, found := p.Report.Catalog.ByScope(req.Actor.Scope); found {
		account = subject.Account()
	}
	req.IsSuspended = account.Suspended
	req.ViewerName = cmp.Or(req.Actor.Email, portalui.AccountTitle(account))
	if req.Actor.Role == model.RoleKeyHolder {
		req.ViewerName = "Read-only view of one key"
	}
	hasSeveral, err := p.Report.HasSeveralAccounts(req, req.Actor)
	if hasSeveral {
		req.NavGroups = []ui.NavGroup{{Label: portalui.AccountLabel(account), Links: []ui.Link{req.NavLink("Switch account", portalui.Switch)}}}
	}
	return err
}
