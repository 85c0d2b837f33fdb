package page

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/web/ui"
)

// Request is one HTTP request for a page. It is also that request's context.
type Request struct {
	context.Context
	ui.Layout
	// Form holds the posted values, and is nil for a GET. A file field's value is the file's content.
	Form *ui.Form

	gin  *gin.Context
	site *Site
	// filters are the filters that the page accepts, if it is a list.
	filters []ui.Filter
}

// Param returns a path parameter.
func (req *Request) Param(name string) string {
	return req.gin.Param(name)
}

// Query returns a query parameter.
func (req *Request) Query(name string) string {
	return req.gin.Query(name)
}

// ClientAddress returns the client's IP address.
func (req *Request) ClientAddress() netip.Addr {
	return check.ClientAddress(req.gin.Request, req.site.TrustedProxies)
}

// NavLink returns a link for the site's navigation. It is marked as current on the target page, on the
// pages below it, and on the other pages given.
func (req *Request) NavLink(label, target string, others ...string) ui.Link {
	link := ui.Link{Label: label, URL: target, Current: target != req.site.Home && strings.HasPrefix(req.URL.Path, target+"/")}
	for _, page := range append(others, target) {
		link.Current = link.Current || req.URL.Path == page
	}
	return link
}

// SafeURL prevents open redirects: it returns next if that is on this site, or else the home page.
func (req *Request) SafeURL(next string) string {
	parsed, err := url.Parse(next)
	isOnSite := strings.HasPrefix(next, req.site.Home+"/") || strings.HasPrefix(next, req.site.Home+"?")
	if err != nil || !isOnSite || parsed.Path != path.Clean(parsed.Path) || strings.Contains(next, `\`) {
		return req.site.Home
	}
	return next
}

// SignInResult returns a result that sets the session cookie and redirects to the "next" parameter.
func (req *Request) SignInResult(session string, err error) (Result, error) {
	return Result{Next: req.SafeURL(req.Query("next")), Session: session}, err
}

// CreditList loads the requested page of an account's credits.
func (req *Request) CreditList(account string, breadcrumbs []ui.Link) (templ.Component, error) {
	credits, err := req.site.Report.Credits(req, req.Actor, account, req.ListParams())
	if err != nil {
		return nil, err
	}
	balance, err := req.site.Report.Balance(req, req.Actor, account)
	return ui.CreditList(req.Layout, breadcrumbs, ui.NewListing(req.URL, req.ListParams(), credits), balance, credits.Items), err
}

// Download responds with a file. A CSV gets a byte-order mark, which Excel needs to read it as UTF-8.
func (req *Request) Download(file download.File) {
	if file.ContentType == download.CSV {
		file.Body = append([]byte("\uFEFF"), file.Body...)
	}
	req.gin.Header("Content-Disposition", file.Disposition)
	req.gin.Data(http.StatusOK, file.ContentType, file.Body)
}
