package browser_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/e2e/harness/chrome"
)

// overflowingElementsJS lists the elements that extend past the viewport or their card, except
// inside a scrolling container.
const overflowingElementsJS = `[...document.querySelectorAll("body *:not(header nav *, .scroll *, [series] *, option, .visually-hidden)")].filter((element) => {
	const edge = element.parentElement.closest(".card")?.getBoundingClientRect().right ?? document.documentElement.clientWidth;
	const contents = document.createRange();
	contents.selectNodeContents(element);
	const shown = element.children.length ? element : contents;
	return Math.max(element.getBoundingClientRect().right, shown.getBoundingClientRect().right) > edge + 1;
}).slice(0, 3).map((element) => element.outerHTML.slice(0, 100))`

const pageLinksJS = `[...document.querySelectorAll("a[href^='/']:not([download], [href*='.csv'])")].map((link) => link.pathname + link.search)`

func TestTheLongestNamesAndADarkLogoFitAPhoneInTheDark(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve("--allow-private-webhooks").Start(t)
	long := strings.Repeat("W", 64)
	withLongNames := strings.NewReplacer("LONG", long, "OTHER", long[1:]+"2").Replace
	server.Apply(t, withLongNames(`
settings: {product_name: `+long[:60]+`}
plans:
  - {name: LONG, description: LONG, rules: [{name: LONG, limit: 1, window: month, per: key}, {name: OTHER, limit: 0, window: day, mode: shadow}]}
  - {name: OTHER, listed: true, rules: [{name: LONG, limit: 1, window: 1m, routes: [/LONG]}], costs: [{route: /LONG, cost: 2}]}
accounts: [{name: LONG, plan: LONG, overrides: [{rule: LONG, extra: 1}], keys: [{name: LONG, secret: `+secret+`}]}]`))
	const blackDisc = "PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHdpZHRoPSIzMiIgaGVpZ2h0PSIzMiI+PGNpcmNsZSBjeD0iMTYiIGN5PSIxNiIgcj0iMTQiLz48L3N2Zz4="
	server.Admin(t, http.MethodPatch, "/settings", `{"logo": "`+blackDisc+`"}`)
	server.Admin(t, http.MethodPost, "/tokens", withLongNames(`{"name": "LONG", "role": "check"}`))
	server.Admin(t, http.MethodPost, "/webhooks", withLongNames(`{"name": "LONG", "url": "`+server.URL+`/LONG"}`))
	server.Admin(t, http.MethodPost, withLongNames("/accounts/LONG/requests"), withLongNames(`{"plan": "OTHER", "message": "LONG"}`))
	for range 3 {
		server.Check(t, secret)
	}
	server.Usage(t, long)

	tab := join(t, server.Link, long+"@example.com")
	tab.SetViewport(375, chrome.Dark)
	tab.Navigate(portalLink(t, server, long))
	tab.WaitVisible("#limits")
	assert.Equal(t, "rgb(255, 255, 255)", chrome.Eval[string](tab, `getComputedStyle(document.querySelector(".brand img")).backgroundColor`))

	seen := map[string]bool{}
	for addresses := []string{"/portal", "/console"}; len(addresses) > 0; addresses = addresses[1:] {
		if path, _, _ := strings.Cut(addresses[0], "?"); !seen[path] {
			seen[path] = true
			tab.Navigate(server.URL + addresses[0])
			assert.Empty(t, chrome.Eval[[]string](tab, overflowingElementsJS), strings.ReplaceAll(path, long, "LONG"))
			addresses = append(addresses, chrome.Eval[[]string](tab, pageLinksJS)...)
		}
	}
	assert.Greater(t, len(seen), 40)
	for name, path := range map[string]string{"portal": "/portal", "account": "/console/accounts/" + long, "accounts": "/console/accounts"} {
		tab.Navigate(server.URL + path)
		tab.CheckAccessibility("long-names-" + name)
	}
}
