package console

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/web/consoleui"
)

func (*Handler) showEnter(c *gin.Context) {
	page.Render(c, http.StatusOK, consoleui.Enter())
}

func (h *Handler) enter(c *gin.Context) {
	session, err := h.Auth.Redeem(c.Request.Context(), c.Param("link"))
	if err != nil {
		h.fail(c, err)
		return
	}
	h.cookie().Set(c, session, auth.SessionLifetime)
	page.Redirect(c, h.cookie().Within(c.Query("next")))
}

func (h *Handler) signOut(c *gin.Context) {
	if err := h.Auth.SignOut(c.Request.Context(), h.cookie().Get(c)); err != nil {
		h.fail(c, err)
		return
	}
	h.cookie().Set(c, "", -auth.SessionLifetime)
	page.Redirect(c, consoleui.Home)
}
