package manual_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

// The plan free has a quota of 2, so that the third check gets a 429.
const everydayPlans = `
plans:
  - {name: free, rules: [{name: minute, limit: 60, window: 1m}, {name: monthly, limit: 2, window: month}]}
  - {name: pro, rules: [{name: minute, limit: 600, window: 1m}, {name: monthly, limit: 100000, window: month}]}`

func TestEverydayTasks(t *testing.T) {
	type newSecret struct{ Secret string }
	term := newTerminal(t)
	term.serve("quotaline serve")
	server := term.server
	server.Apply(t, everydayPlans)
	page := term.page("docs/guides/everyday-tasks.md")
	commands := func(heading string) []string { return page.Section(t, heading).Blocks(t, "sh") }
	run := term.runWithAPI

	created := harness.Decode[struct{ Secrets []newSecret }](t, []byte(run(commands("Add a customer")[0])))
	require.Len(t, created.Secrets, 1)
	key := created.Secrets[0].Secret
	anchor := harness.MidmonthAnchor()
	server.Admin(t, http.MethodPatch, "/accounts/acme", `{"billing_anchor": "`+anchor+`"}`)
	limits := func() []int64 {
		rules := server.Peek(t, key).Rules
		require.Len(t, rules, 2)
		return []int64{rules[0].Limit, rules[1].Limit}
	}
	assert.Equal(t, []int64{60, 2}, limits())

	portal := commands("Give a customer the portal")
	assert.Contains(t, run(portal[0]), `"url":"`+server.URL+"/portal/enter/")
	assert.Contains(t, run(portal[1]), `"emails":["ann@acme.example"]`)

	for _, want := range []int{http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		require.Equal(t, want, server.Check(t, key).Code)
	}
	diagnosis := run(commands("Find out why a customer gets 429s")[0])
	for _, want := range []string{`"refused_by_rule":[{"rule":"monthly","refused":1}]`, `"latest_refusals":[{`, `"status":429,`, `"reason":"quota_exceeded"`} {
		assert.Contains(t, diagnosis, want)
	}

	run(commands("Raise one customer's limit")[0])
	run(commands("Top up a quota")[0])
	assert.Equal(t, []int64{500, 5002}, limits())

	move := commands("Move a customer to another plan")
	run(move[0])
	assert.Equal(t, []int64{600, 105000}, limits(), "the override is deleted, and the top-up stays")
	assert.EqualValues(t, 2, server.Peek(t, key).Rules[1].Used)
	assert.Contains(t, run(move[1]), `"next_plan":{"plan":"free",`)
	assert.Equal(t, "pro", server.Peek(t, key).Plan)

	change := commands("Change a plan safely")
	term.save("pro.json", strings.Replace(run(change[0]+"cat pro.json"), `"limit":600,`, `"limit":300,`, 1))
	review, save, _ := strings.Cut(change[1], "\napi /plans/pro -X PUT")
	assert.Contains(t, run(review), `"effects":`)
	assert.Equal(t, []int64{600, 105000}, limits(), "the review saves nothing")
	run("api /plans/pro -X PUT" + save)
	assert.Equal(t, []int64{300, 105000}, limits())

	export := strings.Replace(commands("Export the month's bill")[0], "2026-03", anchor[:len("2026-03")], 1)
	assert.Regexp(t, `\nacme,Acme Inc\.,pro,UTC,[^,]+,[^,]+,2,1,2,`, run(export+"cat bill.csv"))

	stop := commands("Suspend or delete an account")
	run(stop[0])
	assert.Equal(t, wire.AccountSuspended, server.Check(t, key).Reason)
	run(strings.Replace(stop[0], "true", "false", 1))
	assert.True(t, server.Check(t, key).Allowed)

	leak := commands("Rotate or revoke a leaked key")
	assert.Contains(t, run("leaked_secret="+key+"\n"+leak[0]), `"account":"acme","key":"production"`)
	rotated := harness.Decode[newSecret](t, []byte(run(leak[1]))).Secret
	assert.Equal(t, http.StatusUnauthorized, server.Check(t, key).Code)
	assert.True(t, server.Check(t, rotated).Allowed)
	run(leak[2])
	assert.Equal(t, http.StatusUnauthorized, server.Check(t, rotated).Code)

	run(stop[1])
	status, _ := server.Call(t, http.MethodGet, "/api/v1/accounts/acme", "")
	assert.Equal(t, http.StatusNotFound, status)

	assert.Contains(t, run(commands("Add an operator")[0]), `"url":"`+server.URL+"/console/join/")
}
