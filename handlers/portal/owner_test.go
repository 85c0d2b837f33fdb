package portal_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// addressesIn returns the targets of the links and forms on every portal page.
func addressesIn(q *apptest.Instance, visitor *apptest.Visitor) (links, forms []string) {
	for _, route := range q.Routes() {
		path, isPage := strings.CutPrefix(strings.Replace(route, ":key", "main", 1), "GET /portal")
		needsNoSession := strings.Contains(path, ":") || slices.Contains([]string{"/sign-in", "/sign-up", "/link-sent", "/api/usage"}, path)
		if !isPage || needsNoSession {
			continue
		}
		page := visitor.Get("/portal" + path)
		for _, link := range page.Find(`a[href^="/"], link[rel=canonical]`).EachIter() {
			links = append(links, link.AttrOr("href", ""))
		}
		for _, form := range page.Find("form").Not(".identity").EachIter() { // signing out is for the whole browser
			if form.AttrOr("method", "") == "post" {
				forms = append(forms, form.AttrOr("action", ""))
				continue
			}
			path, _, _ := strings.Cut(form.AttrOr("action", ""), "?") // a browser replaces the query with the fields
			links = append(links, path+"?for="+form.Find("[name=for]").AttrOr("value", ""))
		}
	}
	return links, forms
}

func TestNoPageStreamOrFormOfOneAccountWorksInAnothersSession(t *testing.T) {
	q := start(t, apptest.WithMail)
	q.Apply("accounts: [{name: other, plan: basic, keys: [{name: main}]}, {name: acme, emails: [ann@example.com, bob@example.com]}]")
	q.Passes(4, byKey)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	first := q.Member("ann@example.com")
	links, forms := addressesIn(q, first)
	require.Greater(t, len(links), 30)
	require.Greater(t, len(forms), 5)
	laterSessions, sameAccount := []*apptest.Visitor{q.Customer("other"), q.KeyHolder(secret)}, q.Member("ann@example.com")
	audit := q.API("GET /audit", "").Body

	slices.Sort(links)
	for _, link := range slices.Compact(links) {
		sameAccount.Get(link).Expect(http.StatusOK)
		for _, later := range laterSessions {
			assert.Equal(t, "This page is for another account or key", later.Get(link).Expect(http.StatusForbidden).Find("h1").Text(), link)
		}
	}
	for _, action := range forms {
		refused := laterSessions[0].Post(action, "name", "second", "plan", "pro").Expect(http.StatusForbidden)
		assert.Contains(t, refused.Text(), "This browser is now signed in as other, so nothing was shown or changed.", action)
		laterSessions[0].Get(refused.Find(".card a").AttrOr("href", "")).Expect(http.StatusOK)
	}
	assert.Equal(t, audit, q.API("GET /audit", "").Body)

	address := first.Get("/portal").Find("link[rel=canonical]").AttrOr("href", "")
	assert.Contains(t, q.Do("GET "+address, "", laterSessions[0].Cookie(), "Accept: text/event-stream").Body, "event: gone")
}

func TestAFormLeadsOnToAPageOfTheSameAccount(t *testing.T) {
	q := start(t)
	q.Apply("accounts: [{name: other, plan: basic, keys: [{name: main}]}]")
	customer := q.Customer("acme")
	assert.Equal(t, "Edit", customer.Get("/portal/keys/main").Find("#edit").Text())
	next := customer.Send(customer.Get("/portal/keys/main/edit").Form("#submit", "budget", "5")).Header.Get("Location")
	customer.Get(next).Expect(http.StatusOK)
	q.Customer("other").Get(next).Expect(http.StatusForbidden)
}
