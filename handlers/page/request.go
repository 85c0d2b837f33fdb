package page

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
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
	here := req.URL.Path
	isBelow := target != req.site.Home && strings.HasPrefix(here, target+"/")
	return ui.Link{Label: label, URL: target, Current: here == target || isBelow || slices.Contains(others, here)}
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

// Download responds with a file. A CSV gets a byte-order mark, which Excel needs to read it as UTF-8.
func (req *Request) Download(file download.File) {
	if file.ContentType == download.CSV {
		file.Body = append([]byte("\uFEFF"), file.Body...)
	}
	req.gin.Header("Content-Disposition", file.Disposition)
	req.gin.Data(http.StatusOK, file.ContentType, file.Body)
}

// Render responds with a view.
func (req *Request) Render(status int, view templ.Component) error {
	html, err := req.renderHTML(view)
	if err == nil {
		req.gin.Data(status, "text/html; charset=utf-8", []byte(html))
	}
	return err
}

func (req *Request) renderHTML(view templ.Component) (string, error) {
	var html strings.Builder
	err := view.Render(context.WithoutCancel(req), &html) // an error page must render after a timeout too
	return req.withOwnerInLinks(html.String()), err
}

// referrer returns the URL of the referring page, or an empty URL.
func (req *Request) referrer() *url.URL {
	from, _ := url.Parse(req.gin.Request.Referer())
	return cmp.Or(from, new(url.URL))
}

func (req *Request) isGet() bool {
	return req.gin.Request.Method == http.MethodGet
}

func (req *Request) isHTMX() bool {
	return req.gin.GetHeader("HX-Request") != ""
}
