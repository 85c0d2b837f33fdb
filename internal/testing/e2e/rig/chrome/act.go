package chrome

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// centre finds the point at which a click reaches an element, if there is one.
const centre = `((element) => {
	if (!element || element.disabled) return null;
	element.scrollIntoView({ block: "center", behavior: "instant" });
	const box = element.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
	return element.contains(document.elementFromPoint(x, y)) ? { x, y } : null;
})`

// Visit goes to a URL. The page may then move on by itself, as a sign-in link does.
func (t *Tab) Visit(url string) {
	t.tb.Helper()
	must(t, chromedp.Navigate(url))
}

// Click clicks an element with the mouse, once it is enabled and uncovered.
func (t *Tab) Click(selector string) {
	t.tb.Helper()
	t.click(selector, 1)
}

// ClickAgain is the second click of a double click, whose first was on the page before.
func (t *Tab) ClickAgain(selector string) {
	t.tb.Helper()
	t.click(selector, 2)
}

func (t *Tab) click(selector string, count int) {
	t.tb.Helper()
	point := await[struct{ X, Y float64 }](t, selector+" to be clickable", centre+"("+visible(selector)+")")
	must(t, chromedp.MouseClickXY(point.X, point.Y, chromedp.ClickCount(count)))
}

// Type replaces the text of a field, key by key.
func (t *Tab) Type(selector, text string) {
	t.tb.Helper()
	t.Click(selector)
	must(t, chromedp.Evaluate[chromedp.Void]("document.activeElement.select()"))
	t.Press(kb.Backspace + text)
}

// Press sends keys, such as [kb.Enter], to whatever has the focus.
func (t *Tab) Press(keys string) {
	t.tb.Helper()
	must(t, chromedp.KeyEvent(keys))
}

// Follow clicks a link or a button, and waits for the page that it leads to.
func (t *Tab) Follow(selector string) {
	t.tb.Helper()
	t.Leave(func() { t.Click(selector) })
}

// Leave does something that leads to another page, and waits for that page.
func (t *Tab) Leave(act func()) {
	t.tb.Helper()
	await[bool](t, "the page", "window.leaving = true")
	act()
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
	const stops = 100
	t.WaitVisible(selector)
	for range stops {
		if Eval[bool](t, "document.activeElement.matches("+quote(selector)+")") {
			return
		}
		t.Press(kb.Tab)
	}
	t.tb.Fatalf("the keyboard does not reach %s", selector)
}

// Upload gives a file field a file.
func (t *Tab) Upload(selector, name, content string) {
	t.tb.Helper()
	await[bool](t, selector, `((field, files) => {
		files.items.add(new File([`+quote(content)+`], `+quote(name)+`));
		return Boolean(field.files = files.files);
	})(`+visible(selector)+`, new DataTransfer())`)
}

// DoubleClick clicks a button twice, at a hurried user's pace, and waits for the page
// that it leads to. The page times the second click, so that it cannot hit the next one.
func (t *Tab) DoubleClick(selector string) {
	t.tb.Helper()
	t.Leave(func() {
		await[bool](t, selector, `((button) => button && (button.click(), setTimeout(() => button.click(), 120), true))(`+visible(selector)+`)`)
	})
}
