package chrome

import (
	_ "embed"
	"flag"
	"fmt"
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
	...violations.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.target)),
	...(document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page scrolls sideways"] : []),
])`

// CheckAccessibility fails the test if axe-core finds a violation or the page scrolls
// sideways. It checks a phone's width and a desktop's, each in both schemes.
func (t *Tab) CheckAccessibility(name string) {
	t.tb.Helper()
	t.WaitVisible("main")
	Eval[chromedp.Void](t, axe+";undefined")
	for _, width := range []int64{375, 1280} {
		for _, scheme := range []Scheme{Dark, Light} {
			view := fmt.Sprint(name, "-", width, "-", scheme)
			t.SetViewport(width, scheme)
			assert.Empty(t.tb, Eval[[]string](t, violationsJS), view)
			if *screenshots != "" {
				t.Screenshot(filepath.Join(*screenshots, view+".png"), width, scheme)
			}
		}
	}
}
