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
	"github.com/quotaline/quotaline/web/ui"
)

const (
	// refreshInterval keeps what a page shows under a second old.
	refreshInterval = 700 * time.Millisecond
	eventTimeout    = 10 * time.Second
)

// LiveView is a page with a part that changes.
type LiveView interface {
	Page() templ.Component
	Live() templ.Component
}

// IsStream reports whether a request asks for a page's live part, as a stream.
func IsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == "text/event-stream"
}

// Live registers a page whose address also streams its live part. The stream
// checks the session anew for every event.
func (r Routes) Live(path string, load func(*Visit) (LiveView, error)) {
	whole := r.handler(func(v *Visit) error {
		view, err := load(v)
		if err != nil {
			return err
		}
		return v.Render(http.StatusOK, view.Page())
	})
	r.site.pages.GET(path, func(c *gin.Context) {
		if !IsStream(c.Request) {
			whole(c)
			return
		}
		ctx, cancel := context.WithCancel(c.Request.Context())
		defer cancel()
		defer context.AfterFunc(r.site.Stopping, cancel)()
		r.site.stream(ctx, c, func(ctx context.Context) (templ.Component, error) {
			v, err := r.visit(ctx, c)
			if err != nil {
				return nil, err
			}
			view, err := load(v)
			if err != nil {
				return nil, err
			}
			return view.Live(), nil
		})
	})
}

// stream sends a page's live part again and again, as server-sent events, until
// ctx ends. If the viewer loses their right to it, the page is told to reload;
// after another error, it is told the cause.
func (s *Site) stream(ctx context.Context, c *gin.Context, load func(context.Context) (templ.Component, error)) {
	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no") // or nginx would hold events back
	response := http.NewResponseController(c.Writer)
	tick := time.NewTicker(refreshInterval)
	defer tick.Stop()
	for {
		event, err := nextEvent(ctx, load)
		switch {
		case errors.Is(err, model.ErrForbidden), errors.Is(err, model.ErrNotFound):
			event = "event: gone\n" + dataOf("")
		case err != nil && ctx.Err() == nil:
			_, cause := s.explain(ctx, err)
			event = "event: stalled\n" + dataOf(ui.Capitalize(cause))
		}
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

func dataOf(text string) string {
	return "data: " + dataLines.Replace(text) + "\n\n"
}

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
	return dataOf(html.String()), nil
}
