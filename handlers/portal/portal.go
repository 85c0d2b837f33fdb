// Package portal serves the customers' pages under /portal.
package portal

import (
	"cmp"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/keytasks"
	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
	"github.com/quotaline/quotaline/static"
	"github.com/quotaline/quotaline/web/portalui"
	"github.com/quotaline/quotaline/web/ui"
)

const withoutPostgres = "The database behind these pages is not answering. Your keys and limits work as usual."

type portal struct {
	page.Services
}

// Register adds the portal to the router.
func Register(router *gin.Engine, services page.Services) {
	p := portal{services}
	site := &page.Site{
		Services: services, Home: portalui.Home, Lifetime: auth.PortalLifetime, Dress: p.dress,
		Admits:          func(actor model.Actor) bool { return actor.Scope.AccountID != 0 },
		WithoutPostgres: withoutPostgres,
	}
	site.Mount(router)

	public := site.Public()
	public.Enter(model.ForPortal)
	public.Task("/sign-in", p.signIn)
	router.GET(portalui.Logo, p.logo)

	readers := site.For(func(actor model.Actor) error { return actor.MayRead(actor.Scope) })
	for _, path := range []string{"", "/keys/:key"} {
		readers.Live(path, showUsage)
		readers.Get(path+"/usage.csv", exportUsage)
	}

	customers := site.For(func(actor model.Actor) error { return actor.MayManage(actor.Scope.AccountID) })
	customers.Page("/keys", p.listKeys)
	customers.Page("/events", p.listEvents)
	customers.Live("/plan", p.showPlans)
	customers.Task("/ask-for-plan", p.askForPlan)
	customers.Task("/ask-for-more", p.askForMore)
	keytasks.Tasks{
		Services: services, Name: nameOf, KeyURL: portalui.KeyURL,
		Trail: func(string) []ui.Link { return []ui.Link{{Label: "Keys", URL: portalui.Keys}} },
	}.Register(customers, "/new-key", "/keys/:key")
}

func (p portal) dress(v *page.Visit) error {
	brand, err := p.Report.Brand(v)
	v.Brand = ui.Brand{Name: cmp.Or(brand.ProductName, "API usage"), Logo: static.URL("logo.svg"), Home: portalui.Home}
	if brand.LogoHash != "" {
		v.Brand.Logo = portalui.Logo + "?v=" + brand.LogoHash
	}
	if err != nil || v.Actor == (model.Actor{}) {
		return err
	}
	v.Who, v.Sections = "Read-only view of one key", []ui.Link{v.Section("Usage", portalui.Home)}
	if v.Actor.Role == model.RoleCustomer {
		v.Who = v.Actor.ScopeName.Account
		v.Sections = append(v.Sections, v.Section("Keys", portalui.Keys, portalui.NewKey), v.Section("Plan", portalui.Plan, portalui.AskPlan, portalui.AskMore))
		v.Sections = append(v.Sections, v.Section("Events", portalui.Events))
	}
	v.Demo, err = p.Report.IsDemo(v)
	return err
}

// nameOf returns the session's own account or key, unless the path names a key.
func nameOf(v *page.Visit) model.KeyName {
	return model.KeyName{Account: v.Actor.ScopeName.Account, Key: cmp.Or(v.Param("key"), v.Actor.ScopeName.Key)}
}

func (p portal) signIn(v *page.Visit) (page.Task, error) {
	return page.Task{
		Task: ui.Task{
			Title: "See your usage", Intro: "Paste an API key to see its limits, its usage and why requests were refused.", Submit: "Show the usage",
			Fields:   []ui.Field{{Name: "key", Label: "API key", Kind: ui.Password, Focus: true}},
			Footnote: "To manage keys or change plan, come here through the link in your account.",
		},
		Run: func(form *ui.Form) (page.Done, error) {
			session, err := p.Auth.SignInWithKey(v, form.Get("key"), v.Address())
			return page.Done{Next: portalui.Home, Session: session}, err // a key's holder has no other page
		},
	}, nil
}

// logo does not wait for Postgres if it has the version asked for, so that the page
// about an outage has it too.
func (p portal) logo(c *gin.Context) {
	brand := p.Report.CachedBrand()
	if brand.LogoHash == "" || brand.LogoHash != c.Query("v") {
		var err error
		brand, err = p.Report.Brand(c.Request.Context())
		if err != nil {
			c.String(http.StatusServiceUnavailable, withoutPostgres)
			return
		}
	}
	if len(brand.Logo) == 0 {
		c.String(http.StatusNotFound, "There is no logo.")
		return
	}
	// An SVG that is opened on its own must not act as one of our pages.
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "max-age=3600")
	c.Data(http.StatusOK, logo.MediaType(brand.Logo), brand.Logo)
}
