// Package ginlimit adapts the middleware of package httplimit to gin. Handlers pass c.Request.Context()
// to functions such as [httplimit.SetCost].
package ginlimit

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/limiter/httplimit"
)

type contextKey struct{}

// New returns gin middleware that aborts the requests that are refused.
func New(limit *httplimit.Middleware) gin.HandlerFunc {
	return func(c *gin.Context) {
		allowed := false
		limit.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			allowed = true
			c.Request = r
			c.Next()
		})).ServeHTTP(c.Writer, c.Request.WithContext(context.WithValue(c.Request.Context(), contextKey{}, c)))
		if !allowed {
			c.Abort()
		}
	}
}

// Context returns the gin context of a request, so that a describe function can read the values that
// earlier middleware has set. It returns nil for a request that did not pass through [New].
func Context(r *http.Request) *gin.Context {
	c, _ := r.Context().Value(contextKey{}).(*gin.Context)
	return c
}
