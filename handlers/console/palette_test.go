package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// foundBy returns the addresses of a search's results, without the console's prefix.
func foundBy(viewer *apptest.Visitor, text string) string {
	results := viewer.Post("/console/search", "query", text).Expect(http.StatusOK).Find("[role=option]")
	return strings.Join(results.Map(func(_ int, link *goquery.Selection) string {
		return strings.TrimPrefix(link.AttrOr("href", ""), "/console/")
	}), " ")
}

func TestOneSearchFindsEverythingBestFirst(t *testing.T) {
	q := apptest.Start(t, searchConfig+`
  - {name: farm, plan: pro, external_id: cus_F4rm, emails: [ops@example.com, "zoë@fields.example"]}`)
	viewer := q.SignIn("viewer")
	for text, want := range map[string]string{
		"acme":              "accounts/Acme accounts/Acme/keys/production accounts/Acme/keys/Integration",
		"pro":               "plans/pro plans/proton accounts/Acme/keys/production",
		"cust-143":          "accounts/cust-143 accounts/cust-1437 accounts/cust-143/keys/main accounts/cust-1437/keys/main",
		"gmbh MULLER":       "accounts/cust-143",
		"café strasse":      "accounts/cust-1437",
		"ZOE@fields":        "accounts/farm",
		"cus_f4rm":          "accounts/farm",
		"acme / production": "accounts/Acme/keys/production",
		"…6aqq":             "accounts/Acme/keys/production",
		"****6aQq":          "accounts/Acme/keys/production",
		"audit":             "audit",
		"settings":          "", // A viewer has no such page.
		" ":                 "",
		"%":                 "",
		"\x00\xff":          "",
	} {
		assert.Equal(t, want, foundBy(viewer, text), "%q", text)
	}
	assert.Equal(t, "settings", foundBy(q.SignIn("admin"), "settings"))

	search := func(text string) string { return viewer.Post("/console/search", "query", text).Find("#palette").Text() }
	assert.Contains(t, search("fields"), "Email zoë@fields.example · Plan pro")
	assert.Contains(t, search("F4rm"), "External ID cus_F4rm · Plan pro")
	assert.Contains(t, search("nobody"), "No account, key or plan matches that.")
	viewer.Post("/console/search", "query", strings.Repeat("x", 1001)).Expect(http.StatusUnprocessableEntity)

	q.API("DELETE /accounts/Acme/keys/Integration", "")
	assert.Contains(t, search("integration"), "Revoked")
	q.API("DELETE /accounts/Acme", "")
	assert.Empty(t, foundBy(viewer, "acme"))
}

func TestTheSearchFindsASecretWithoutRepeatingIt(t *testing.T) {
	q := apptest.Start(t, searchConfig)
	viewer := q.SignIn("viewer")
	assert.Equal(t, "accounts/Acme/keys/production", foundBy(viewer, " "+importedSecret+"\n"))
	assert.NotContains(t, viewer.Post("/console/search", "query", importedSecret).Body, "secret+with")

	q.API("POST /accounts/Acme/keys/production/rotate", `{"overlap_seconds": 0}`).Expect(http.StatusOK)
	assert.Contains(t, viewer.Post("/console/search", "query", importedSecret).Text(), "rotated away and no longer works")
}

func TestTheSearchShowsTheBestOfManyMatches(t *testing.T) {
	var config strings.Builder
	config.WriteString("plans: [{name: basic}]\naccounts:\n  - {name: a-shop, plan: basic}\n  - {name: zzzzzzzzzz, display_name: Shop, plan: basic}\n")
	for n := range 30 {
		fmt.Fprintf(&config, "  - {name: shop-%d, plan: basic}\n", n)
	}
	viewer := apptest.Start(t, config.String()).SignIn("viewer")
	assert.Equal(t, "accounts/zzzzzzzzzz accounts/shop-0 accounts/shop-1 accounts/shop-2 accounts/shop-3 accounts/shop-4", foundBy(viewer, "shop"))
	assert.Contains(t, viewer.Post("/console/search", "query", "shop").Text(), "6 of 32")
}
