package page

import (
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

// reloadNotice is an event without a name, which only a page of version 0.1.0 listens
// to. Such a page cannot use the others.
const reloadNotice = `data: <p class="notice">Reload this page to see it live again.</p>` + "\n\n"

// IsStream reports whether a request asks for a page as a stream.
func IsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == "text/event-stream"
}

// Live registers a page whose address also streams it. The stream checks the
// session anew for every event.
func (r Routes) Live(path string, load func(*Visit) (templ.Component, error)) {
	whole := r.handler(show(load))
	r.site.pages.GET(path, func(c *gin.Context) {
		if !IsStream(c.Request) {
			whole(c)
			return
		}
		ctx, cancel := context.WithCancel(c.Request.Context())
		defer cancel()
		defer context.AfterFunc(r.site.Stopping, cancel)()
		r.site.stream(ctx, c, func(ctx context.Context) (string, error) {
			v, err := r.visit(ctx, c)
			if err != nil {
				return "", err
			}
			if err := r.site.Dress(v); err != nil {
				return "", err
			}
			view, err := load(v)
			if err != nil {
				return "", err
			}
			return v.html(view)
		})
	})
}

// stream sends a page again and again, as server-sent events, until
// ctx ends. If the viewer loses their right to it, the page is told to reload;
// after another error, it is told the cause.
func (s *Site) stream(ctx context.Context, c *gin.Context, render func(context.Context) (string, error)) {
	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no")           // or nginx would hold events back
	_, _ = io.WriteString(c.Writer, reloadNotice) // a lost client fails the next write too
	response := http.NewResponseController(c.Writer)
	tick := time.NewTicker(refreshInterval)
	defer tick.Stop()
	for {
		event, err := nextEvent(ctx, render)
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

func nextEvent(ctx context.Context, render func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	html, err := render(ctx)
	if err != nil {
		return "", err
	}
	return "event: page\n" + dataOf(html), nil
}
