package check_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestSnipGivesItsNumbers(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, apptest.Example(t, "snip.yaml"))
	const (
		create = `{"key": "sample-acme-production-key", "route": "POST /links"}`
		read   = `{"key": "sample-acme-production-key", "route": "GET /links/7/preview"}`
	)
	assert.Equal(t, 100, q.Passes(120, create), "links a minute")
	assert.Equal(t, 50, q.Passes(60, read), "the rest of the burst")
	q.Clock.Advance(time.Second)
	assert.Equal(t, 50, q.Passes(60, read), "a second")

	q.Clock.Advance(time.Minute)
	q.API("PUT /accounts/acme/counters/hour", `{"key": "production", "used": 1990}`).Expect(http.StatusOK)
	assert.Equal(t, 10, q.Passes(20, read), "an hour")

	assert.Equal(t, 2, q.Passes(3, `{"key": "sample-acme-staging-key", "cost": 500}`), "the budget")
	const spent = 100*5 + 110 + 1000
	monthly := q.Check(`{"account": "acme", "cost": 0}`).Answer()
	assert.EqualValues(t, 10_000-spent, monthly.Remaining)
	assert.Equal(t, "2026-03-30T22:00:00Z", q.Clock.Now().Add(time.Duration(monthly.ResetAfter)*time.Millisecond).Format(time.RFC3339))

	q.API("PATCH /accounts/acme", `{"plan": "premium"}`).Expect(http.StatusOK)
	var limits []int64
	for _, rule := range append(q.Check(create).Answer().Rules, q.Check(read).Answer().Rules[3]) {
		limits = append(limits, rule.Limit)
	}
	assert.Equal(t, []int64{1500, 1000, 50_000, 1_000_000, 5000}, limits)
	assert.Equal(t, 600, q.Passes(610, `{"plan": "edge", "ip": "198.51.100.7"}`))
}

func TestGitHubGivesItsNumbers(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, apptest.Example(t, "github.yaml"))
	const (
		write = `{"key": "sample-example-laptop-key", "route": "POST /repos/a/b/issues"}`
		read  = `{"key": "sample-example-ci-key-01", "route": "GET /user"}`
	)
	assert.Equal(t, 60, q.Passes(70, `{"ip": "198.51.100.7"}`))
	assert.Equal(t, 180, passesAndSettles(q, 190, write), "900 points at five each")
	assert.Equal(t, 0, passesAndSettles(q, 1, read), "the keys share the account's points")

	q.Clock.Advance(2 * time.Minute)
	assert.Equal(t, 900, passesAndSettles(q, 910, read))
	q.Clock.Advance(2 * time.Minute)
	assert.Equal(t, 100, q.Passes(110, read), "at once")
	q.Clock.Advance(2 * time.Minute)
	assert.EqualValues(t, 5000-180-900-100-1, q.Check(read).Answer().Rules[0].Remaining)
	q.API("PUT /accounts/example/counters/core", `{"used": 4998}`).Expect(http.StatusOK)
	assert.Equal(t, 2, q.Passes(5, write))
}

func TestTheLoginPlanGivesItsNumbers(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, apptest.Example(t, "llm.yaml"))
	signIns := func(address string) (byOneUser, byAll int) {
		passes := func(user int) bool {
			return q.Check(fmt.Sprintf(`{"plan": "login", "user": "u%d", "ip": %q}`, user, address)).Answer().Allowed
		}
		for passes(0) {
			byOneUser++
		}
		for byAll = byOneUser; passes(byAll); {
			byAll++
		}
		return byOneUser, byAll
	}
	perUser, perAddress := signIns("198.51.100.7")
	assert.Equal(t, []int{5, 50}, []int{perUser, perAddress})

	q.Redis.Stop()
	q.Clock.Advance(time.Second) // so that the cached refusals expire
	perUser, perAddress = signIns("198.51.100.8")
	assert.Equal(t, []int{5, 50}, []int{perUser, perAddress}, "in this instance's memory")
}

// passesAndSettles is like Passes, but settles each reservation, which frees its slot for the next check.
func passesAndSettles(q *apptest.Instance, times int, body string) (allowed int) {
	for range times {
		if response := q.Check(body); response.Status == http.StatusOK {
			allowed++
			post(q, "settle", reservationBody(response.Answer().Reservation)).Expect(http.StatusOK)
		} else {
			response.Expect(http.StatusTooManyRequests)
		}
	}
	return allowed
}
