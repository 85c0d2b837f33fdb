package page

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	// refreshInterval keeps what a page shows under a second old.
	refreshInterval = 700 * time.Millisecond
	eventTimeout    = 10 * time.Second
)

// WantsStream reports whether a page's own script is asking it for updates.
func WantsStream(c *gin.Context) bool {
	return c.GetHeader("Accept") == "text/event-stream"
}

// Stream sends a page's live part again and again, as server-sent events, until
// ctx ends. If the viewer loses their right to it, the page is told to reload.
func Stream(ctx context.Context, c *gin.Context, load func(context.Context) (templ.Component, error)) {
	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no") // or nginx would hold events back
	response := http.NewResponseController(c.Writer)
	tick := time.NewTicker(refreshInterval)
	defer tick.Stop()
	for {
		event, err := nextEvent(ctx, load)
		if errors.Is(err, model.ErrForbidden) || errors.Is(err, model.ErrNotFound) {
			event = "event: gone\ndata:\n\n"
		}
		_ = response.SetWriteDeadline(time.Now().Add(eventTimeout)) // only a test's recorder lacks one
		if _, lost := io.WriteString(c.Writer, event); lost != nil || response.Flush() != nil || err != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

var dataLines = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ")

func nextEvent(ctx context.Context, load func(context.Context) (templ.Component, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	view, err := load(ctx)
	if err != nil {
		return "", err
	}
	var html bytes.Buffer
	if err := view.Render(ctx, &html); err != nil {
		return "", err
	}
	return "data: " + dataLines.Replace(html.String()) + "\n\n", nil
}
