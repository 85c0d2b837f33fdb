package page

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var sameOrigin = http.NewCrossOriginProtection()

// securityMiddleware sets the security headers and rejects cross-origin form submissions. It does not
// check GET requests, so no page may change anything on GET. The single sign-on callback does, and
// relies on its state parameter instead.
func securityMiddleware(c *gin.Context) {
	setSecurityHeaders(c)
	if sameOrigin.Check(c.Request) != nil {
		c.String(http.StatusForbidden, "This form was sent from another site.\n")
		c.Abort()
	}
}

func setSecurityHeaders(c *gin.Context) {
	c.Header("Content-Security-Policy", contentSecurityPolicy)
	c.Header("Referrer-Policy", "same-origin")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
}
