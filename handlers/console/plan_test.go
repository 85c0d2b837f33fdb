package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlanShowsWhoWasRefusedWithoutAnAccount(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: Public, anonymous: true, rules: [{name: hour, limit: 1, window: 1h, per: ip}]}]")
	q.Passes(4, byKey)
	q.Passes(2, `{"ip": "203.0.113.7", "user": "<b>ann", "route": "GET /search"}`)
	storeUsage(q)
	viewer := q.SignIn("viewer")

	refusals := textsOf(viewer.Get("/console/plans/public").Find("#refusals li"))
	if assert.Len(t, refusals, 1) {
		assert.Contains(t, refusals[0], "GET /search by user <b>ann from 203.0.113.7")
		assert.Contains(t, refusals[0], "Such a request is still rate limited")
	}
	assert.Zero(t, viewer.Get("/console/plans/basic").Find("#refusals").Length(), "an account's refusals are on its own page")
}
