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

	screenshots = flag.String("screenshots", "", "write a screenshot of every page that axe-core checks to this folder")
)

const violationsJS = `axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) => [
	...violations.filter((v) => ["serious", "critical"].includes(v.impact)).flatMap((v) => v.nodes.map((n) => v.id + ": " + n.target)),
	...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls sideways"] : []),
])`

// CheckAccessibility fails the test if axe-core finds a serious violation or the page scrolls
// sideways. It checks a phone's width in the dark scheme, and a desktop's in the light scheme.
func (t *Tab) CheckAccessibility(name string) {
	t.tb.Helper()
	t.WaitVisible("main")
	Eval[chromedp.Void](t, axe+";undefined")
	for _, screen := range []struct {
		width  int64
		scheme Scheme
	}{{375, Dark}, {1280, Light}} {
		t.SetViewport(screen.width, screen.scheme)
		assert.Empty(t.tb, Eval[[]string](t, violationsJS), "%s in %s", name, screen.scheme)
		if *screenshots != "" {
			t.Screenshot(filepath.Join(*screenshots, name+"-"+string(screen.scheme)+".png"), screen.width, screen.scheme)
		}
	}
}
