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

// reloadNotice is an event without a name, which only pages from version 0.1.0 listen
// to. Those pages cannot handle the named events.
const reloadNotice = `data: <p class="notice">Reload this page to see it live again.</p>` + "\n\n"

// IsStream reports whether a request asks for a page as a stream.
func IsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == "text/event-stream"
}

// Live registers a page that can also be streamed from the same URL. The stream checks the
// session again for every event.
func (r Routes) Live(path string, load func(*Request) (templ.Component, error)) {
	r.live(path, renderView(load), load)
}

func (r Routes) live(path string, serve func(*Request) error, load func(*Request) (templ.Component, error)) {
	fullPage := r.handler(serve)
	r.site.pages.GET(path, func(c *gin.Context) {
		if !IsStream(c.Request) {
			fullPage(c)
			return
		}
		ctx, cancel := context.WithCancel(c.Request.Context())
		defer cancel()
		defer context.AfterFunc(r.site.Stopping, cancel)()
		r.site.stream(ctx, c, func(ctx context.Context) (string, error) {
			req, err := r.newRequest(ctx, c)
			if err != nil {
				return "", err
			}
			if err := r.site.SetLayout(req); err != nil {
				return "", err
			}
			view, err := load(req)
			if err != nil {
				return "", err
			}
			return req.renderHTML(view)
		})
	})
}

// stream renders a page repeatedly and sends it as server-sent events, until ctx ends or an error
// occurs. If the viewer has lost access to the page, a "gone" event makes the browser reload it. Any
// other error is sent as a "stalled" event with its cause.
func (s *Site) stream(ctx context.Context, c *gin.Context, render func(context.Context) (string, error)) {
	c.Header("Content-Type", "text/event-stream")
	c.Header("X-Accel-Buffering", "no")           // nginx would otherwise buffer the events
	_, _ = io.WriteString(c.Writer, reloadNotice) // if the client is gone, the next write fails too
	response := http.NewResponseController(c.Writer)
	tick := time.NewTicker(refreshInterval)
	defer tick.Stop()
	for {
		event, err := nextEvent(ctx, render)
		switch {
		case errors.Is(err, model.ErrForbidden), errors.Is(err, model.ErrNotFound):
			event = "event: gone\n" + dataField("")
		case err != nil && ctx.Err() == nil:
			_, cause := s.explain(ctx, err)
			event = "event: stalled\n" + dataField(ui.Sentence(cause))
		}
		if _, writeErr := io.WriteString(c.Writer, event); writeErr != nil || response.Flush() != nil || err != nil {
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

func dataField(text string) string {
	return "data: " + dataLines.Replace(text) + "\n\n"
}

func nextEvent(ctx context.Context, render func(context.Context) (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	html, err := render(ctx)
	if err != nil {
		return "", err
	}
	return "event: page\n" + dataField(html), nil
}
