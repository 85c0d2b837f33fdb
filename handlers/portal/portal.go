// Package portal serves the customers' pages under /portal. The session decides which account or key a
// page shows, so no path names an account.
//
// To add a page, write a handler here and a view in web/portalui, add the route in [Register], and add
// any navigation link in navigation.go. Package page describes the kinds of route.
package portal

import (
	"cmp"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/keyforms"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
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

// subjectName returns the session's account, with the key from the path or else from the session.
func subjectName(req *page.Request) model.KeyName {
	return model.KeyName{Account: req.Actor.ScopeName.Account, Key: cmp.Or(req.Param("key"), req.Actor.ScopeName.Key)}
}

// selectSubject finds the page's account or key, and sets the page's range, which defaults to the billing period.
func (p portal) selectSubject(req *page.Request) (report.Subject, error) {
	subject, err := p.Report.Subject(req, req.Actor, subjectName(req))
	if err != nil {
		return subject, err
	}
	return subject, req.SelectRange(subject, report.ThisPeriod)
}
