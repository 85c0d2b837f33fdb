package chrome

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// Eval returns the value of a JavaScript expression, or of the promise it makes.
func Eval[T any](t *Tab, expression string) T {
	t.tb.Helper()
	return must(t, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Path returns the path and query of the page.
func (t *Tab) Path() string {
	t.tb.Helper()
	return Eval[string](t, "location.pathname + location.search")
}

// Text returns an element's text, with its white space collapsed.
func (t *Tab) Text(selector string) string {
	t.tb.Helper()
	return await[string](t, selector, textOf(selector))
}

// WaitText waits until an element's text is exactly the wanted one.
func (t *Tab) WaitText(selector, want string) {
	t.tb.Helper()
	harness.WaitFor(t.tb, "the text of "+selector, want, func() string { return t.Text(selector) })
}

// WaitContains waits until an element's text includes each of the parts.
func (t *Tab) WaitContains(selector string, parts ...string) {
	t.tb.Helper()
	for _, part := range parts {
		harness.WaitFor(t.tb, "the text of "+selector, part, func() string {
			if text := t.Text(selector); !strings.Contains(text, part) {
				return text
			}
			return part
		})
	}
}

// Value returns the value of a form field.
func (t *Tab) Value(selector string) string {
	t.tb.Helper()
	return await[string](t, selector, visible(selector)+"?.value")
}

// WaitVisible waits until an element is visible.
func (t *Tab) WaitVisible(selector string) {
	t.tb.Helper()
	await[bool](t, selector, visible(selector)+" && true")
}

// WaitGone waits until no matching element is visible.
func (t *Tab) WaitGone(selector string) {
	t.tb.Helper()
	await[bool](t, selector+" to go", visible(selector)+" ? null : true")
}

// await evaluates an expression until it is neither null nor undefined. It keeps no reference to a
// node and retries on errors, so a navigation or a live update cannot break it.
func await[T any](t *Tab, what, expression string) T {
	t.tb.Helper()
	var value T
	harness.WaitFor(t.tb, what, nil, func() (err error) {
		// Until a page has loaded, its scripts may not be listening.
		value, err = try(t, chromedp.Evaluate[T](`document.readyState === "complete" ? (`+expression+`) : null`))
		return err
	})
	return value
}

// visible returns JavaScript that evaluates to the first visible match, or to undefined.
func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find((e) => e.checkVisibility())", quote(selector))
}

func textOf(selector string) string {
	return visible(selector) + `?.innerText.replace(/\s+/g, " ").trim()`
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
