package chrome

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

// clickPointJS returns the centre of an element, or null if a click there would not reach it.
const clickPointJS = `((element) => {
	if (!element || element.disabled) return null;
	element.scrollIntoView({ block: "center", behavior: "instant" });
	const box = element.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
	return element.contains(document.elementFromPoint(x, y)) ? { x, y } : null;
})`

// Navigate opens a URL. The page may then redirect by itself, as a sign-in link does.
func (t *Tab) Navigate(url string) {
	t.tb.Helper()
	must(t, chromedp.Navigate(url))
}

// Click clicks an element with the mouse, once it is enabled and uncovered.
func (t *Tab) Click(selector string) {
	t.tb.Helper()
	t.click(selector, 1)
}

// ClickAgain sends the second click of a double click whose first click hit the previous page.
func (t *Tab) ClickAgain(selector string) {
	t.tb.Helper()
	t.click(selector, 2)
}

func (t *Tab) click(selector string, count int) {
	t.tb.Helper()
	point := t.centreOf(selector)
	must(t, chromedp.MouseClickXY(point.X, point.Y, chromedp.ClickCount(count)))
}

// centreOf waits until an element is enabled and uncovered.
func (t *Tab) centreOf(selector string) struct{ X, Y float64 } {
	t.tb.Helper()
	return await[struct{ X, Y float64 }](t, selector+" to be clickable", clickPointJS+"("+visible(selector)+")")
}

// Hover moves the mouse to the centre of an element.
func (t *Tab) Hover(selector string) {
	t.tb.Helper()
	centre := t.centreOf(selector)
	for _, x := range []float64{centre.X - 1, centre.X} {
		must(t, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, centre.Y))
	}
}

// Drag moves the pressed mouse across an element, between two fractions of its width.
func (t *Tab) Drag(selector string, from, to float64) {
	t.tb.Helper()
	centre := t.centreOf(selector)
	width := await[float64](t, selector, visible(selector)+"?.clientWidth")
	send := func(kind input.DispatchMouseEventType, fraction float64) {
		must(t, chromedp.MouseEvent(kind, centre.X+(fraction-0.5)*width, centre.Y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	send(input.DispatchMouseEventTypeMouseMoved, from)
	send(input.DispatchMouseEventTypeMousePressed, from)
	send(input.DispatchMouseEventTypeMouseMoved, (from+to)/2)
	send(input.DispatchMouseEventTypeMouseMoved, to)
	send(input.DispatchMouseEventTypeMouseReleased, to)
}

// Type replaces the text of a field, key by key.
func (t *Tab) Type(selector, text string) {
	t.tb.Helper()
	// If a busy browser lost the click, the keys would silently go to the autofocused field.
	harness.WaitUntil(t.tb, selector+" to have the focus", func() bool {
		t.Click(selector)
		return Eval[bool](t, "document.activeElement === "+visible(selector))
	})
	must(t, chromedp.Evaluate[chromedp.Void]("document.activeElement.select()"))
	t.Press(kb.Backspace + text)
}

// Press sends keys, such as [kb.Enter], to whatever has the focus.
func (t *Tab) Press(keys string) {
	t.tb.Helper()
	must(t, chromedp.KeyEvent(keys))
}

// PressWithControl presses a key while Ctrl is held.
func (t *Tab) PressWithControl(key string) {
	t.tb.Helper()
	must(t, chromedp.KeyEvent(key, chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// Follow clicks a link or a button, and waits for the page that it leads to.
func (t *Tab) Follow(selector string) {
	t.tb.Helper()
	t.ExpectNavigation(func() { t.Click(selector) })
}

// ExpectNavigation runs an action that leads to another page, and waits for that page.
func (t *Tab) ExpectNavigation(action func()) {
	t.tb.Helper()
	await[bool](t, "the page", "window.leaving = true")
	action()
	await[bool](t, "the next page", "window.leaving ? null : true")
}

// Choose picks the option of a drop-down list that has that value.
func (t *Tab) Choose(selector, value string) {
	t.tb.Helper()
	await[bool](t, selector+" to offer "+value, `((list) => {
		list.value = `+quote(value)+`;
		return (list.selectedIndex >= 0 && list.dispatchEvent(new Event("input", { bubbles: true }))) || null;
	})(`+visible(selector)+`)`)
}

// TabTo presses Tab until an element has the focus.
func (t *Tab) TabTo(selector string) {
	t.tb.Helper()
	const maxTabStops = 100
	t.WaitVisible(selector)
	for range maxTabStops {
		if Eval[bool](t, "document.activeElement.matches("+quote(selector)+")") {
			return
		}
		t.Press(kb.Tab)
	}
	t.tb.Fatalf("the keyboard does not reach %s", selector)
}

// Upload attaches a file to a file input.
func (t *Tab) Upload(selector, name, content string) {
	t.tb.Helper()
	await[bool](t, selector, `((field, files) => {
		files.items.add(new File([`+quote(content)+`], `+quote(name)+`));
		return Boolean(field.files = files.files);
	})(`+visible(selector)+`, new DataTransfer())`)
}

// DoubleClick clicks a button twice, 120 ms apart, and waits for the page that it leads to. A timer
// in the page sends the second click, so that the click cannot hit the next page.
func (t *Tab) DoubleClick(selector string) {
	t.tb.Helper()
	t.ExpectNavigation(func() {
		await[bool](t, selector, `((button) => button && (button.click(), setTimeout(() => button.click(), 120), true))(`+visible(selector)+`)`)
	})
}
