package chrome

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/quotaline/quotaline/internal/testing/e2e/rig"
)

// lastWords goes through the console after all that a test has caused.
const lastWords = "the test is over"

// Tolerate excuses the console errors that contain a text. Chromium logs one for
// each failed request, so a test of a refused form tolerates "status of 422".
func (t *Tab) Tolerate(text string) {
	t.tolerated = append(t.tolerated, text)
}

// watch reports, when the test ends, what went wrong in the browser.
func (t *Tab) watch() {
	ctx, stop := context.WithCancel(t.ctx)
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)

	var (
		watchers       sync.WaitGroup
		logged, opened []string
	)
	watchers.Go(func() {
		defer stop()
		for message, err := range messages {
			if err != nil || message.Text == lastWords {
				return
			}
			// Violations of the content security policy are errors here too.
			if message.Type == chromedp.ConsoleError || message.IsException() {
				logged = append(logged, message.String()+" at "+message.URL)
			}
		}
	})
	watchers.Go(func() {
		for dialog, err := range dialogs {
			if err != nil {
				return
			}
			opened = append(opened, "native dialog: "+dialog.Message)
			// Left open, it would block the page.
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{})
		}
	})

	t.tb.Cleanup(func() {
		defer time.AfterFunc(rig.HangTimeout, stop).Stop()
		if _, err := try(t, chromedp.Evaluate[chromedp.Void]("console.debug("+quote(lastWords)+")")); err != nil {
			stop()
		}
		watchers.Wait()
		for _, problem := range slices.Concat(logged, opened) {
			if !slices.ContainsFunc(t.tolerated, func(text string) bool { return strings.Contains(problem, text) }) {
				t.tb.Errorf("in the browser: %s", problem)
			}
		}
	})
}
