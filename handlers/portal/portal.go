// Package portal serves the customers' pages under /portal. The session decides which account or key a
// page shows, so no path names an account.
//
// To add a page, write a handler here and a view in web/portalui, add the route in [Register], and add
// any navigation link in setLayout. Package page describes the kinds of route.
package portal

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/keyforms"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
	"github.com/quotaline/quotaline/static"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

const postgresDownMessage = "The database behind these pages is not answering. Your keys and limits work as usual."

type portal struct {
	page.Services
}

// Register adds the portal to the router.
func Register(router *gin.Engine, services page.Services) {
	p := portal{services}
	site := &page.Site{
		Services: services, Home: portalui.Home, SessionLifetime: auth.PortalLifetime, SetLayout: p.setLayout,
		AcceptsActor:        func(actor model.Actor) bool { return actor.Scope.AccountID != 0 },
		PostgresDownMessage: postgresDownMessage,
	}
	site.Mount(router)

	public := site.Public()
	public.SignInLink(model.ForPortal)
	public.Form("/sign-in", p.signIn)
	public.Form("/sign-up", p.signUp)
	public.Page("/link-sent", p.showLinkSent)
	public.Form("/confirm/:link", p.confirmLink)
	public.Page("/unsubscribe/:token", p.showSubscription)
	public.Post("/unsubscribe/:token", p.setSubscription)
	router.GET(portalui.Logo, p.serveLogo)

	readers := site.Authorized(func(actor model.Actor) error { return actor.MayRead(actor.Scope) })
	for _, path := range []string{"", "/keys/:key"} {
		readers.Live(path, p.showOverview)
		readers.Live(path+"/usage", p.showUsage)
		readers.Get(path+"/usage.csv", p.exportUsage)
	}

	customers := site.Authorized(func(actor model.Actor) error { return actor.MayManage(actor.Scope.AccountID) })
	customers.LiveList("/keys", p.listKeys)
	customers.Page("/credits", listCredits)
	customers.Page("/events", p.listEvents)
	customers.Live("/billing", p.showBilling)
	customers.Live("/plan", p.showPlans)
	customers.Form("/ask-for-plan", p.requestPlan)
	customers.Form("/ask-for-more", p.requestQuota)
	customers.Page("/first-request", p.showFirstRequest)
	keyforms.Forms{
		Services: services, SubjectName: subjectName, KeyURL: portalui.KeyURL,
		Breadcrumbs: func(string) []ui.Link { return []ui.Link{{Label: "Keys", URL: portalui.Keys}} },
	}.Register(customers, "/new-key", "/keys/:key")

	people := site.Authorized(model.Actor.MayManagePeople)
	people.Form("/switch", p.switchAccount)
	people.Page("/people", p.listPeople)
	people.Form("/people/invite", p.inviteColleague)
	people.Form("/people/remove", p.removeColleague)
	people.Action("/people/alerts", p.setAlerts)
}

func (p portal) setLayout(req *page.Request) error {
	brand, err := p.Report.Brand(req)
	req.Brand = ui.Brand{Name: cmp.Or(brand.ProductName, portalui.DefaultProductName), Logo: static.URL("logo.svg"), Home: portalui.Home}
	if brand.LogoHash != "" {
		req.Brand.Logo = portalui.LogoURL(brand.LogoHash)
	}
	req.APIURL = brand.APIURL
	if err != nil || req.Actor == (model.Actor{}) {
		return err
	}
	p.setViewer(req)
	req.NavLinks = []ui.Link{req.NavLink("Overview", portalui.Home, portalui.Credits), req.NavLink("Usage", portalui.Explore)}
	for i, link := range req.NavLinks {
		req.NavLinks[i].URL = req.WithRange(link.URL)
	}
	if req.Actor.Role == model.RoleCustomer {
		keys := req.NavLink("Keys", portalui.Keys, portalui.NewKey)
		keys.URL = req.WithRange(keys.URL)
		req.NavLinks = append(req.NavLinks,
			keys,
			req.NavLink("Plan", portalui.Plan, portalui.RequestPlan, portalui.RequestQuota),
			req.NavLink("Billing", portalui.Billing),
			req.NavLink("Events", portalui.Events),
		)
	}
	if req.Actor.MayManagePeople() == nil {
		req.NavLinks = append(req.NavLinks, req.NavLink("People", portalui.People))
	}
	hasSeveral, err := p.Report.HasSeveralAccounts(req, req.Actor)
	if err != nil {
		return err
	}
	if found, exists := p.Report.Catalog.ByScope(req.Actor.Scope); hasSeveral && exists {
		req.NavGroups = []ui.NavGroup{{Label: portalui.AccountLabel(found.Account()), Links: []ui.Link{req.NavLink("Switch account", portalui.Switch)}}}
	}
	req.IsDemo, err = p.Report.IsDemo(req)
	return err
}

// setViewer names a customer by their address or else their account, and notes if that is suspended.
func (p portal) setViewer(req *page.Request) {
	req.ViewerName = req.Actor.ScopeName.Account
	if found, exists := p.Report.Catalog.ByScope(req.Actor.Scope); exists {
		req.ViewerName, req.IsSuspended = cmp.Or(req.Actor.Email, portalui.AccountTitle(found.Account())), found.Account().Suspended
	}
	if req.Actor.Role == model.RoleKeyHolder {
		req.ViewerName = "Read-only view of one key"
	}
}

// subjectName returns the session's account, with the key from the path or else from the session.
func subjectName(req *page.Request) model.KeyName {
	return model.KeyName{Account: req.Actor.ScopeName.Account, Key: cmp.Or(req.Param("key"), req.Actor.ScopeName.Key)}
}

// serveLogo does not query Postgres if the requested version is cached, so that the logo also appears
// on the page that reports an outage.
func (p portal) serveLogo(c *gin.Context) {
	brand := p.Report.CachedBrand()
	if brand.LogoHash == "" || brand.LogoHash != c.Query("v") {
		var err error
		brand, err = p.Report.Brand(c.Request.Context())
		if err != nil {
			c.String(http.StatusServiceUnavailable, postgresDownMessage)
			return
		}
	}
	if len(brand.Logo) == 0 {
		c.String(http.StatusNotFound, "There is no logo.")
		return
	}
	// An SVG that is opened directly must not run scripts with this site's origin.
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "max-age=3600")
	c.Data(http.StatusOK, logo.MediaType(brand.Logo), brand.Logo)
}
