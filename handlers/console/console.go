// Package console serves the operators' pages under /console.
package console

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/keytasks"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/static"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

type console struct {
	page.Services
}

// Register adds the console to the router.
func Register(router *gin.Engine, services page.Services) {
	c := console{services}
	site := &page.Site{
		Services: services, Home: consoleui.Home, Lifetime: auth.ConsoleLifetime, Dress: c.dress,
		Admits: func(actor model.Actor) bool { return actor.MayView() == nil },
		WithoutPostgres: "Postgres is not answering, so the console cannot show or change anything. " +
			"Checks go on, and their usage is stored when it is back.",
	}
	site.Mount(router)
	router.GET("/", func(request *gin.Context) { request.Redirect(http.StatusSeeOther, consoleui.Home) })

	public := site.Public()
	public.Enter(model.ForDemo)
	public.Task("/sign-in", c.signIn)
	public.Task("/join/:link", c.join)
	c.registerPages(site.For(model.Actor.MayView))
	c.registerChanges(site.For(model.Actor.MayAdminister))
}

func (c console) registerPages(viewers page.Routes) {
	viewers.Live("", c.overview)
	viewers.List("/plans", c.listPlans, ui.ByPlan)
	viewers.Page("/plans/:plan", c.showPlan)
	viewers.Page("/plans/:plan/compare", c.comparePlan)
	viewers.List("/accounts", c.listAccounts, ui.ByAccount, ui.ByPlan)
	viewers.Live("/accounts/:account", c.showAccount)
	viewers.Get("/accounts/:account/usage.csv", exportUsage)
	viewers.Page("/billing", c.showBilling)
	viewers.Get("/billing/export", c.exportBilling)
	viewers.List("/keys", c.listKeys, ui.ByKey, ui.ByAccount)
	viewers.Live("/accounts/:account/keys/:key", showKey)
	viewers.Get("/accounts/:account/keys/:key/usage.csv", exportUsage)
	viewers.List("/events", c.listEvents, ui.ByAccount)
	viewers.List("/requests", c.listRequests, ui.ByAccount)
	viewers.Get("/try", c.openTrial)
	viewers.Query("/try", c.sendTrial)
	viewers.Page("/tokens", c.listTokens)
	viewers.Page("/operators", c.listOperators)
	viewers.List("/audit", c.auditLog, ui.ByAccount)
}

func (c console) registerChanges(admins page.Routes) {
	for _, path := range []string{"/new/plan", "/plans/:plan/edit"} {
		admins.Page(path, c.openEditor)
		admins.Act(path, c.editPlan)
	}
	admins.Task("/plans/:plan/delete", c.deletePlan)
	admins.Act("/plans/:plan/rules/:rule/enforce", c.enforceRule)

	admins.Task("/new/account", c.createAccount)
	admins.Task("/accounts/:account/edit", c.ofAccount(c.editAccount))
	admins.Task("/accounts/:account/suspend", c.ofAccount(c.suspendAccount))
	admins.Act("/accounts/:account/resume", c.resumeAccount)
	admins.Task("/accounts/:account/delete", c.ofAccount(c.deleteAccount))
	admins.Act("/accounts/:account/portal-link", c.portalLink)
	admins.Task("/accounts/:account/new-override", c.ofAccount(c.addOverride))
	admins.Act("/accounts/:account/remove-override", c.removeOverride)
	admins.Act("/accounts/:account/top-up", c.topUp)
	admins.Task("/accounts/:account/counter", c.ofAccount(c.setCounter))
	keytasks.Tasks{
		Services: c.Services, Name: nameOf, KeyURL: consoleui.KeyURL,
		Trail: func(account string) []ui.Link { return consoleui.AccountTrail(account) },
	}.Register(admins, "/accounts/:account/new-key", "/accounts/:account/keys/:key")

	admins.Page("/requests/:id/grant", c.confirmGrant)
	admins.Act("/requests/:id/grant", c.grant)
	admins.Act("/requests/:id/decline", c.decline)
	admins.Task("/new/token", c.createToken)
	admins.Task("/tokens/:token/delete", c.deleteToken)
	admins.Task("/new/operator", c.invite)
	admins.Task("/operators/role", c.changeRole)
	admins.Act("/operators/link", c.passwordLink)
	admins.Task("/operators/remove", c.removeOperator)
	admins.Task("/settings", c.editSettings)
	admins.Task("/events/thresholds", c.editThresholds)
	c.registerWebhooks(admins)
}

func (c console) dress(v *page.Visit) (err error) {
	v.Brand = ui.Brand{Name: "Quotaline", Logo: static.URL("logo.svg"), Home: consoleui.Home}
	if v.Demo, err = c.Report.IsDemo(v); err != nil || v.Actor == (model.Actor{}) {
		return err
	}
	requests := v.Section("Requests", consoleui.Requests)
	if requests.Waiting, err = c.Report.PendingRequests(v, v.Actor); err != nil {
		return err
	}
	events := v.Section("Events", consoleui.Events, consoleui.New+"/webhook")
	events.Current = events.Current || v.Section("", consoleui.Webhooks).Current
	v.Who, v.Sections = v.Actor.Name, []ui.Link{
		v.Section("Overview", consoleui.Home),
		v.Section("Plans", consoleui.Plans, consoleui.New+"/plan"),
		v.Section("Accounts", consoleui.Accounts, consoleui.New+"/account", consoleui.Billing),
		v.Section("Keys", consoleui.Keys),
		events,
		requests,
		v.Section("Try a check", consoleui.Try),
		v.Section("Tokens", consoleui.Tokens, consoleui.New+"/token"),
		v.Section("Operators", consoleui.Operators, consoleui.New+"/operator"),
		v.Section("Audit log", consoleui.Audit),
	}
	if v.Admin() {
		v.Sections = append(v.Sections, v.Section("Settings", consoleui.Settings))
	}
	return nil
}

func nameOf(v *page.Visit) model.KeyName {
	return model.KeyName{Account: v.Param("account"), Key: v.Param("key")}
}
