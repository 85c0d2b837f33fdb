package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const settingsPage = "/console/settings"

func storedEndpoints(q *apptest.Instance) []string {
	return apptest.Decode[model.Settings](q.API("GET /settings", "").Expect(http.StatusOK)).Endpoints
}

func TestEndpointsAreEditedOneALine(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	admin.Send(admin.Get(settingsPage).Form("#submit", "endpoints", "\r\n  get /users/{id}\t\r\n \r\n/files/*\r\n")).Expect(http.StatusSeeOther)
	assert.Equal(t, []string{"GET /users/{id}", "/files/*"}, storedEndpoints(q))
	assert.Equal(t, "GET /users/{id}\n/files/*", admin.Get(settingsPage).Find("textarea").Text())

	admin.Post(settingsPage, "product_name", "Snip").Expect(http.StatusSeeOther)
	assert.Len(t, storedEndpoints(q), 2, "a form without the field keeps the list")

	admin.Send(admin.Get(settingsPage).Form("#submit", "endpoints", "")).Expect(http.StatusSeeOther)
	assert.Empty(t, storedEndpoints(q))
}

func TestABadEndpointNamesItsLineAndKeepsALongList(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	var list strings.Builder
	for i := range model.MaxEndpoints - 1 {
		fmt.Fprintf(&list, "\nGET /v1/organizations/{organization}/things%d", i)
	}
	typed := list.String() + "\nGET users"

	refused := admin.Send(admin.Get(settingsPage).Form("#submit", "endpoints", typed)).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Find("#field-endpoints-problem").Text(), `Line 2001, "GET users", needs a path`)
	assert.Equal(t, typed, refused.Find("textarea").Text())

	admin.Send(refused.Form("#submit", "endpoints", list.String()+"\nGET /users")).Expect(http.StatusSeeOther)
	assert.Len(t, storedEndpoints(q), model.MaxEndpoints)

	refused = admin.Send(admin.Get(settingsPage).Form("#submit", "endpoints", "/a"+strings.Repeat("\n", 300_000)+"/b"))
	refused = admin.Send(refused.Expect(http.StatusUnprocessableEntity).Form("#submit"))
	assert.Contains(t, refused.Text(), "at most 240 KiB", "a list that was cut cannot be saved")
}

func TestAColleaguesEndpointsAreNotReplacedUnwarned(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	q.Apply("settings: {endpoints: [/a, /b]}")
	form := admin.Get(settingsPage).Form("#submit")
	q.Apply("settings: {endpoints: [/c]}")

	admin.Send(form.With("product_name", "Snip", "endpoints", "/a\r\n/b")).Expect(http.StatusSeeOther)
	assert.Equal(t, []string{"/c"}, storedEndpoints(q))

	refused := admin.Send(form.With("endpoints", "/mine")).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Text(), "someone changed this list")
	admin.Send(refused.Form("#submit")).Expect(http.StatusSeeOther)
	assert.Equal(t, []string{"/mine"}, storedEndpoints(q))
}
