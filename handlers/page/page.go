// Package page is the HTTP that the console and the portal share: protective
// headers, rendering, live streams and the meaning of errors.
package page

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/report"
)

const (
	maxFormBytes = 1 << 20
	pageSize     = 50

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Protect returns the middleware for all pages. It refuses forms sent from
// other sites, so no page may change anything on GET.
func Protect() gin.HandlerFunc {
	sameOrigin := http.NewCrossOriginProtection()
	return func(c *gin.Context) {
		c.Header("Content-Security-Policy", policy)
		c.Header("Referrer-Policy", "same-origin")
		c.Header("X-Content-Type-Options", "nosniff")
		c.Header("Cache-Control", "no-store")
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxFormBytes)
		if sameOrigin.Check(c.Request) != nil {
			c.String(http.StatusForbidden, "This form was sent from another site.\n")
			c.Abort()
		}
	}
}

// Render answers with a page.
func Render(c *gin.Context, status int, view templ.Component) {
	var html bytes.Buffer
	if err := view.Render(c.Request.Context(), &html); err != nil {
		_ = c.AbortWithError(http.StatusInternalServerError, err)
		return
	}
	c.Data(status, "text/html; charset=utf-8", html.Bytes())
}

// Redirect sends the browser on to a page.
func Redirect(c *gin.Context, path string) {
	c.Redirect(http.StatusSeeOther, path)
	c.Abort()
}

// Listing reads a list's search and page number from the query.
func Listing(c *gin.Context) report.Page {
	const lastPage = 1_000_000
	number, _ := strconv.Atoi(c.Query("page")) // anything else is the first
	return report.Page{Search: c.Query("search"), Offset: (min(max(number, 1), lastPage) - 1) * pageSize, Limit: pageSize}
}

// Cookie holds the session of the pages below one path.
type Cookie struct {
	Name, Path string
	Secure     bool
}

// Get returns the session's secret, or "".
func (k Cookie) Get(c *gin.Context) string {
	secret, _ := c.Cookie(k.Name)
	return secret
}

// Set stores a session's secret; a negative lifetime removes it.
func (k Cookie) Set(c *gin.Context, secret string, lifetime time.Duration) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: k.Name, Value: secret, Path: k.Path, MaxAge: int(lifetime.Seconds()),
		Secure: k.Secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

// Within returns next if it is one of the cookie's pages, and otherwise their first.
func (k Cookie) Within(next string) string {
	if strings.HasPrefix(next, k.Path+"/") && !strings.ContainsAny(next, "\\\r\n") && !strings.Contains(next, "/..") {
		return next
	}
	return k.Path
}

// Until returns a context that also ends with stopping, so that a stream does
// not hold up a shutdown.
func Until(ctx, stopping context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(stopping, cancel)
	return ctx, func() {
		unhook()
		cancel()
	}
}
