// Package ginlimit puts the middleware of package httplimit in front of gin's
// handlers, which pass c.Request.Context() to that package's functions.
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
			allowed, c.Request = true, r
			c.Next()
		})).ServeHTTP(c.Writer, c.Request.WithContext(context.WithValue(c.Request.Context(), contextKey{}, c)))
		if !allowed {
			c.Abort()
		}
	}
}

// Context returns gin's context of a request that is being described, for what
// earlier middleware has set in it. Outside [New] it returns nil.
func Context(r *http.Request) *gin.Context {
	c, _ := r.Context().Value(contextKey{}).(*gin.Context)
	return c
}
