package portal

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/write/logo"
)

// serveLogo does not query Postgres if the requested version is cached, so that the logo also appears
// on the page that reports an outage.
func (p portal) serveLogo(c *gin.Context) {
	brand := p.Report.CachedBrand()
	if brand.LogoHash == "" || brand.LogoHash != c.Query("v") {
		var err error
		brand, err = p.Report.Brand(c.Request.Context())
		if err != nil {
			c.String(http.StatusServiceUnavailable, postgresDownMessage)
			return
		}
	}
	if len(brand.Logo) == 0 {
		c.String(http.StatusNotFound, "There is no logo.")
		return
	}
	// An SVG that is opened directly must not run scripts with this site's origin.
	c.Header("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
	c.Header("X-Content-Type-Options", "nosniff")
	c.Header("Cache-Control", "max-age=3600")
	c.Data(http.StatusOK, logo.MediaType(brand.Logo), brand.Logo)
}
