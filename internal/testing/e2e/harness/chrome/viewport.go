package chrome

import (
	"context"
	"os"
	"path/filepath"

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

// SetViewport sets the window's width and scheme, and lets the page redraw.
func (t *Tab) SetViewport(width int64, scheme Scheme) {
	t.tb.Helper()
	const height = 900
	must(t, chromedp.EmulateViewport(width, height))
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: string(scheme)}},
		})
		return err
	}))
	// Observers are notified of the change in one frame, and their updates are drawn in the next.
	Eval[chromedp.Void](t, "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
}

// SetTimeZone sets the browser's IANA time zone.
func (t *Tab) SetTimeZone(zone string) {
	t.tb.Helper()
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: zone})
		return err
	}))
}

// Screenshot writes the whole page to a PNG file, after [Tab.SetViewport].
func (t *Tab) Screenshot(path string, width int64, scheme Scheme) {
	t.tb.Helper()
	t.SetViewport(width, scheme)
	require.NoError(t.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	const lossless = 100
	require.NoError(t.tb, os.WriteFile(path, must(t, chromedp.FullScreenshot(lossless)), 0o644))
}
