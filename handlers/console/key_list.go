package console

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/web/consoleui"
	"github.com/quotaline/quotaline/web/ui"
)

func (h *Handler) listKeys(c *gin.Context, frame consoleui.Frame) error {
	listing := ui.Listing{URL: frame.URL, Page: page.Listing(c)}
	keys, err := h.Report.Keys(c.Request.Context(), frame.Actor, listing.Page)
	if err != nil {
		return err
	}
	listing.More = keys.NextOffset > 0
	page.Render(c, http.StatusOK, consoleui.KeyList(frame, listing, keys.Items))
	return nil
}
