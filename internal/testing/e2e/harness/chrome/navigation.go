package chrome

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// NewTab opens a URL in another tab of the same browser, which shares its cookies.
func (t *Tab) NewTab(url string) *Tab {
	t.tb.Helper()
	return openTab(t.ctx, t.tb, url)
}

// BringToFront switches to the tab. A live page pauses while it is hidden.
func (t *Tab) BringToFront() {
	t.tb.Helper()
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, page.BringToFront, cdp.Empty{})
		return err
	}))
}

// AddLatency delays the response to each of the tab's requests.
func (t *Tab) AddLatency(latency time.Duration) {
	t.tb.Helper()
	const unlimited = -1
	must(t, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
			MatchedNetworkConditions: []*network.Conditions{
				{Latency: float64(latency.Milliseconds()), DownloadThroughput: unlimited, UploadThroughput: unlimited},
			},
		})
		return err
	}))
}

// Back goes to the previous page, and waits for it to load.
func (t *Tab) Back() {
	t.tb.Helper()
	t.ExpectNavigation(func() { Eval[chromedp.Void](t, "history.back()") })
}

// Reload loads the page again. If a form led to the page, the form is submitted again.
func (t *Tab) Reload() {
	t.tb.Helper()
	must(t, chromedp.Reload())
}
