// Package console serves the operators' pages under /console. Handlers read through package report and
// make changes through package control.
//
// To add a page, write its handler in the file for its subject and its view in web/consoleui, and add
// the route in registerViewerRoutes or registerAdminRoutes. Package page describes the kinds of route.
// A link in the navigation goes in navigation.go. token.go is a short example.
package console

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/keyforms"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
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
		Services: services, Home: consoleui.Home, SessionLifetime: auth.ConsoleLifetime, SetLayout: c.setLayout,
		AcceptsActor: func(actor model.Actor) bool { return actor.MayView() == nil },
		PostgresDownMessage: "Postgres is not answering, so the console cannot show or change anything. " +
			"Limits are still enforced, and usage is stored when Postgres is back.",
	}
	site.Mount(router)
	router.GET("/", func(ctx *gin.Context) { ctx.Redirect(http.StatusSeeOther, consoleui.Home) })

	public := site.Public()
	public.SignInLink(model.ForDemo)
	public.Form("/sign-in", c.signIn)
	public.Form("/join/:link", c.acceptInvitation)
	public.Get("/sso", c.beginSSO)
	public.Get("/sso/callback", c.finishSSO)
	c.registerViewerRoutes(site.Authorized(model.Actor.MayView))
	c.registerAdminRoutes(site.Authorized(model.Actor.MayAdminister))
}

func (c console) registerViewerRoutes(viewers page.Routes) {
	viewers.Live("", c.showOverview)
	viewers.Get("/usage.csv", c.exportUsage)
	viewers.SearchableList("/plans", c.listPlans, ui.ByPlan)
	viewers.Page("/plans/:plan", c.showPlan)
	viewers.Page("/plans/:plan/compare", c.comparePlan)
	viewers.LiveList("/accounts", listAccounts, ui.ByAccount, ui.ByPlan)
	viewers.Live("/accounts/:account", c.accountTab(showAccountUsage))
	viewers.Live("/accounts/:account/limits", c.accountTab(c.showAccountLimits))
	viewers.LiveList("/accounts/:account/keys", c.listAccountKeys)
	viewers.Live("/accounts/:account/billing", c.accountTab(showAccountBilling))
	viewers.Live("/accounts/:account/activity", c.accountTab(c.showAccountActivity))
	viewers.Live("/accounts/:account/settings", c.accountTab(showAccountSettings))
	viewers.Get("/accounts/:account/usage.csv", c.exportUsage)
	viewers.Page("/accounts/:account/credits", listCredits)
	viewers.SearchableList("/billing", c.listBilling)
	viewers.Get("/billing/export", c.exportBilling)
	viewers.LiveList("/keys", c.listKeys, ui.ByKey, ui.ByAccount)
	viewers.Live("/accounts/:account/keys/:key", c.showKey)
	viewers.Get("/accounts/:account/keys/:key/usage.csv", c.exportUsage)
	viewers.SearchableList("/events", c.listEvents, ui.ByAccount)
	viewers.SearchableList("/requests", c.listRequests, ui.ByAccount)
	viewers.SearchableList("/networks", c.listNetworks)
	viewers.Page("/search", openSearch)
	viewers.Post("/search", c.search)
	viewers.Get("/try", c.openTrial)
	viewers.Post("/try", c.submitTrial)
	viewers.Page("/gateway", c.showGatewaySetup)
	viewers.Page("/tokens", c.listTokens)
	viewers.Page("/operators", c.listOperators)
	viewers.SearchableList("/audit", c.listAuditLog, ui.ByAccount)
}

func (c console) registerAdminRoutes(admins page.Routes) {
	for _, path := range []string{"/new/plan", "/plans/:plan/edit"} {
		admins.Page(path, c.openEditor)
		admins.Action(path, c.editPlan)
	}
	admins.Form("/plans/:plan/delete", c.deletePlan)
	admins.Action("/plans/:plan/rules/:rule/enforce", c.enforceRule)

	admins.Action("/first-run", c.applyTemplate)
	admins.Page("/first-run/arrival", c.showArrival)

	admins.Form("/new/account", c.createAccount)
	admins.Form("/accounts/:account/edit", c.withAccount(consoleui.SettingsTab, c.editAccount))
	admins.Form("/accounts/:account/next-plan", c.withAccount(consoleui.SettingsTab, c.scheduleNextPlan))
	admins.Action("/accounts/:account/cancel-next-plan", c.cancelNextPlan)
	admins.Form("/accounts/:account/suspend", c.withAccount(consoleui.SettingsTab, c.suspendAccount))
	admins.Action("/accounts/:account/resume", c.resumeAccount)
	admins.Form("/accounts/:account/delete", c.withAccount(consoleui.SettingsTab, c.deleteAccount))
	admins.Action("/accounts/:account/portal-link", c.createPortalLink)
	admins.Form("/accounts/:account/new-override", c.withAccount(consoleui.LimitsTab, c.addOverride))
	admins.Action("/accounts/:account/remove-override", c.removeOverride)
	admins.Form("/accounts/:account/new-credit", c.withAccount(consoleui.BillingTab, c.addCredit))
	admins.Page("/accounts/:account/top-up", c.openTopUp)
	admins.Action("/accounts/:account/top-up", c.topUp)
	admins.Form("/accounts/:account/counter", c.withAccount(consoleui.LimitsTab, c.setCounter))
	keyforms.Forms{
		Services: c.Services, SubjectName: subjectName, KeyURL: consoleui.KeyURL,
		Breadcrumbs: consoleui.KeyBreadcrumbs,
	}.Register(admins, "/accounts/:account/new-key", "/accounts/:account/keys/:key")

	admins.Page("/requests/:id/grant", c.confirmGrant)
	admins.Action("/requests/:id/grant", c.grantRequest)
	admins.Action("/requests/:id/decline", c.declineRequest)
	admins.Form("/new/network", c.addNetworks)
	admins.Form("/networks/remove", c.removeMatchingNetworks)
	admins.Action("/networks/block", c.blockAddress)
	admins.Action("/networks/:id/remove", c.removeNetwork)
	admins.Form("/new/token", c.createToken)
	admins.Form("/tokens/:token/delete", c.deleteToken)
	admins.Form("/new/operator", c.inviteOperator)
	admins.Form("/operators/role", c.changeRole)
	admins.Action("/operators/link", c.createPasswordLink)
	admins.Form("/operators/remove", c.removeOperator)
	admins.Form("/settings", c.editSettings)
	admins.Form("/events/thresholds", c.editThresholds)

	admins.Page("/webhooks", c.listWebhooks)
	admins.Form("/new/webhook", c.createWebhook)
	admins.Live("/webhooks/:webhook", c.showWebhook)
	admins.Form("/webhooks/:webhook/edit", c.editWebhook)
	admins.Form("/webhooks/:webhook/delete", c.deleteWebhook)
	admins.Action("/webhooks/:webhook/test", c.testWebhook)
	admins.LiveList("/mail", c.listMail)
	admins.Form("/mail/test", c.testMail)
}
