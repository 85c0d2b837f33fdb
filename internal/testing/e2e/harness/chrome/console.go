package chrome

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// endMarker is logged to the console when the test ends. Once it is read, so is every earlier
// message.
const endMarker = "the test is over"

// AllowConsoleError ignores the console errors that contain a text. Chromium logs an error for each
// failed request, so a test of an invalid form allows "status of 422".
func (t *Tab) AllowConsoleError(text string) {
	t.allowedErrors = append(t.allowedErrors, text)
}

// watchConsole collects console errors and native dialogs, and reports them when the test ends.
func (t *Tab) watchConsole() {
	ctx, stop := context.WithCancel(t.ctx)
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)

	var (
		watchers       sync.WaitGroup
		logged, opened []string
	)
	watchers.Go(func() {
		defer stop()
		for message, err := range messages {
			if err != nil || message.Text == endMarker {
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
			// An open dialog would block the page.
			_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{})
		}
	})

	t.tb.Cleanup(func() {
		defer time.AfterFunc(harness.HangTimeout, stop).Stop()
		if _, err := try(t, chromedp.Evaluate[chromedp.Void]("console.debug("+quote(endMarker)+")")); err != nil {
			stop()
		}
		watchers.Wait()
		for _, problem := range slices.Concat(logged, opened) {
			if !slices.ContainsFunc(t.allowedErrors, func(text string) bool { return strings.Contains(problem, text) }) {
				t.tb.Errorf("in the browser: %s", problem)
			}
		}
	})
}
