package page

import (
	"net/http"

	"github.com/gin-gonic/gin"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

var sameOrigin = http.NewCrossOriginProtection()

// protect refuses forms sent from other sites, so no page may change anything on GET.
func protect(c *gin.Context) {
	setProtectiveHeaders(c)
	if sameOrigin.Check(c.Request) != nil {
		c.String(http.StatusForbidden, "This form was sent from another site.\n")
		c.Abort()
	}
}

func setProtectiveHeaders(c *gin.Context) {
	c.Header("Content-Security-Policy", policy)
	c.Header("Referrer-Policy", "same-origin")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "no-store")
}
