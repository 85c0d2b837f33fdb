// Package console serves the operators' pages under /console.
package console

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/handlers/page"
	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/report"
	"github.com/quotaline/quotaline/web/consoleui"
)

// Handler serves the console.
type Handler struct {
	Report    *report.Report
	Auth      *auth.Auth
	PublicURL string
	// Secure keeps the session's cookie to HTTPS.
	Secure bool
	// Stopping ends the live streams.
	Stopping context.Context
	Log      *slog.Logger
}

// Register adds the console to the router.
func (h *Handler) Register(router gin.IRouter) {
	router.GET("/", func(c *gin.Context) { page.Redirect(c, consoleui.Home) })
	pages := router.Group(consoleui.Home, page.Protect())
	pages.GET("", func(c *gin.Context) { page.Redirect(c, consoleui.Home+"/keys") })
	pages.GET("/enter/:link", h.showEnter)
	pages.POST("/enter/:link", h.enter)
	pages.POST("/sign-out", h.signOut)
	pages.GET("/keys", h.signedIn(h.listKeys))
	pages.GET("/accounts/:account/keys/:key", h.live(h.loadKey))
}

func (h *Handler) cookie() page.Cookie {
	return page.Cookie{Name: "quotaline_console", Path: consoleui.Home, Secure: h.Secure}
}

func (h *Handler) frame(ctx context.Context, c *gin.Context) (consoleui.Frame, error) {
	actor, err := h.Auth.SessionActor(ctx, h.cookie().Get(c))
	return consoleui.Frame{Actor: actor, URL: c.Request.URL, PublicURL: h.PublicURL}, err
}

func (h *Handler) signedIn(serve func(*gin.Context, consoleui.Frame) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		frame, err := h.frame(c.Request.Context(), c)
		switch {
		case err != nil:
		case frame.Actor.MayView() != nil:
			page.Render(c, http.StatusUnauthorized, consoleui.SignIn(h.PublicURL))
		default:
			err = serve(c, frame)
		}
		if err != nil {
			h.fail(c, err)
		}
	}
}

func (h *Handler) fail(c *gin.Context, err error) {
	status, message := page.Explain(c.Request.Context(), err, h.Log)
	page.Render(c, status, consoleui.Failure(http.StatusText(status), message))
}

type liveView interface {
	Page() templ.Component
	Live() templ.Component
}

// live serves a page and its stream, which checks the session at every event.
func (h *Handler) live(load func(context.Context, *gin.Context, consoleui.Frame) (liveView, error)) gin.HandlerFunc {
	whole := h.signedIn(func(c *gin.Context, frame consoleui.Frame) error {
		view, err := load(c.Request.Context(), c, frame)
		if err == nil {
			page.Render(c, http.StatusOK, view.Page())
		}
		return err
	})
	return func(c *gin.Context) {
		if !page.WantsStream(c) {
			whole(c)
			return
		}
		ctx, cancel := page.Until(c.Request.Context(), h.Stopping)
		defer cancel()
		page.Stream(ctx, c, func(ctx context.Context) (templ.Component, error) {
			frame, err := h.frame(ctx, c)
			if err != nil {
				return nil, err
			}
			view, err := load(ctx, c, frame)
			if err != nil {
				return nil, err
			}
			return view.Live(), nil
		})
	}
}
