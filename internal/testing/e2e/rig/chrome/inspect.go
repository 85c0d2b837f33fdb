package chrome

import (
	_ "embed"
	"flag"
	"path/filepath"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

var (
	//go:embed axe-core-4.14.1/axe.min.js
	axe string

	screenshots = flag.String("screenshots", "", "a folder for a picture of every page that is inspected")
)

const flaws = `axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) => [
	...violations.filter((v) => ["serious", "critical"].includes(v.impact)).flatMap((v) => v.nodes.map((n) => v.id + ": " + n.target)),
	...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls sideways"] : []),
])`

// Inspect fails the test if axe-core finds a serious flaw or the page is too
// wide, on a phone in the dark or on a desktop in the light.
func (t *Tab) Inspect(name string) {
	t.tb.Helper()
	t.WaitVisible("main")
	Eval[chromedp.Void](t, axe+";undefined")
	for _, screen := range []struct {
		width  int64
		scheme Scheme
	}{{375, Dark}, {1280, Light}} {
		t.SetScreen(screen.width, screen.scheme)
		assert.Empty(t.tb, Eval[[]string](t, flaws), "%s in %s", name, screen.scheme)
		if *screenshots != "" {
			t.Screenshot(filepath.Join(*screenshots, name+"-"+string(screen.scheme)+".png"), screen.width, screen.scheme)
		}
	}
}
