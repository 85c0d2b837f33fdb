package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestAnAccountsPageNamesItsBlockedKeys(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	operator := q.SignIn("viewer")
	const hourly, monthly = "{name: hour, limit: 10, window: 1h}", "{name: monthly, limit: 10, window: month, per: key}"
	check := func(account string, key, cost int) {
		q.Passes(1, fmt.Sprintf(`{"key": "the-secret-of-%s-%d", "cost": %d}`, account, key, cost))
	}
	setBudget := func(account string, key, budget int) {
		q.API(fmt.Sprintf("PATCH /accounts/%s/keys/k%02d", account, key), fmt.Sprintf(`{"budget": %d}`, budget)).Expect(http.StatusOK)
	}
	cases := map[string]struct {
		rule  string
		keys  int
		block func(account string)
		want  string
	}{
		"busiest": {hourly, 60, func(a string) { check(a, 56, 10) }, "blocked: the key k56 Blocked 10 of 10 used"},
		"refused": {hourly, 60, func(a string) {
			q.API("PUT /accounts/"+a+"/counters/hour", `{"used": 10, "key": "k56"}`).Expect(http.StatusOK)
			check(a, 56, 1)
		}, "blocked: the key k56 Blocked 10 of 10 used"},
		"quota": {monthly, 60, func(a string) { check(a, 3, 10); check(a, 56, 10) }, "is used up for the keys k03 and k56"},
		"budget": {
			"", 60, func(a string) { setBudget(a, 56, 4); check(a, 56, 4) },
			"The key k56 has used up its budget of 4. Requests under it are rate limited until Apr 1, 2026",
		},
		"zero": {"", 60, func(a string) { setBudget(a, 56, 0) }, "The key k56 has a budget of 0."},
		"few":  {"", 2, func(a string) { setBudget(a, 2, 4); check(a, 2, 4) }, "The key k02 has used up its budget of 4."},
		"many": {monthly, 8, func(a string) {
			for key := 1; key <= 8; key++ {
				check(a, key, 10)
			}
			q.API("DELETE /accounts/"+a+"/keys/k01", "").Expect(http.StatusNoContent)
		}, "is used up for the keys k02, k03, k04, k05, k06 and 2 more"},
	}
	for account, c := range cases {
		var keys []string
		for key := 1; key <= c.keys; key++ {
			keys = append(keys, fmt.Sprintf("{name: k%02d, secret: the-secret-of-%s-%[1]d}", key, account))
		}
		q.Apply(fmt.Sprintf("plans: [{name: %[1]s, rules: [%s]}]\naccounts: [{name: %[1]s, plan: %[1]s, keys: [%[3]s]}]",
			account, c.rule, strings.Join(keys, ", ")))
		c.block(account)
	}
	for account, c := range cases {
		apptest.Eventually(t, "the console says of "+account+": "+c.want, func() bool {
			return strings.Contains(operator.Get("/console/accounts/"+account+"/limits").Text(), c.want)
		})
		page := q.Customer(account).Get("/portal").Text()
		assert.Contains(t, page, c.want)
		assert.Equal(t, c.keys == 60, strings.Contains(page, "Limits per key and budgets were read for 51 keys"), account)
	}

	setBudget("budget", 56, 5)
	assert.NotContains(t, operator.Get("/console/accounts/budget").Text(), "has used up its budget", "the live counter decides")
}
