// Package chrome drives a headless Chromium as a user would. Elements are named
// by CSS selectors, and every action waits until its element is there.
package chrome

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

var browserPrograms = []string{
	"chromium", "chromium-browser", "google-chrome",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
}

// Tab is a tab of a browser that has its own cookies.
type Tab struct {
	tb  testing.TB
	ctx context.Context
	// allowedErrors holds substrings of the console errors that the test expects.
	allowedErrors []string
}

// Open starts a browser at a URL. The test fails if a page logs an error,
// throws, breaks its content security policy or opens a native dialog.
func Open(tb testing.TB, url string) *Tab {
	tb.Helper()
	// The browser must outlive the test's context, because a cleanup still reads its console.
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(tb.Context()), browserOptions(tb)...)
	tb.Cleanup(stopBrowser)
	return openTab(ctx, tb, url)
}

func openTab(ctx context.Context, tb testing.TB, url string) *Tab {
	tb.Helper()
	ctx, closeTab := chromedp.NewContext(ctx)
	tb.Cleanup(closeTab)
	require.NoError(tb, chromedp.Do(ctx), "open a tab")

	t := &Tab{tb: tb, ctx: ctx}
	t.watchConsole()
	t.Navigate(url)
	return t
}

func browserOptions(tb testing.TB) []chromedp.ExecAllocatorOption {
	tb.Helper()
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findBrowser(tb)),
		chromedp.WindowSize(1280, 900),
		chromedp.WSURLReadTimeout(harness.HangTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox does not work as root
		// The browser talks to the test's servers and to nothing else.
		chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-first-run", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
}

func findBrowser(tb testing.TB) string {
	tb.Helper()
	for _, program := range browserPrograms {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	tb.Fatal("no browser is installed: run `apt-get install chromium` or `brew install --cask google-chrome`")
	return ""
}

func try[T any](t *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(t.ctx, harness.HangTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](t *Tab, action chromedp.Action[T]) T {
	t.tb.Helper()
	value, err := try(t, action)
	require.NoError(t.tb, err)
	return value
}
