package chrome

import (
	"context"
	"os"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// Scheme is a preferred colour scheme.
type Scheme string

// The schemes.
const (
	Light Scheme = "light"
	Dark  Scheme = "dark"
)

// SetScreen sets the window's width and scheme, and lets the page redraw.
func (t *Tab) SetScreen(width int64, scheme Scheme) {
	t.tb.Helper()
	const height = 900
	must(t, chromedp.EmulateViewport(width, height))
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: string(scheme)}},
		})
		return err
	}))
	// Observers hear of the change in one frame, and their work shows in the next.
	Eval[chromedp.Void](t, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// SetZone puts the viewer in an IANA time zone.
func (t *Tab) SetZone(zone string) {
	t.tb.Helper()
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
		return err
	}))
}

// Screenshot writes the whole page to a PNG file, after [Tab.SetScreen].
func (t *Tab) Screenshot(path string, width int64, scheme Scheme) {
	t.tb.Helper()
	t.SetScreen(width, scheme)
	const lossless = 100
	require.NoError(t.tb, os.WriteFile(path, must(t, chromedp.FullScreenshot(lossless)), 0o644))
}
