package release_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestServingBesideEachRelease(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		stores := harness.NewStores(t)
		released := r.serve(t, stores)
		current := serve(t, harness.Binary(), stores)
		released.AwaitMetric(t, "quotaline_fleet_size 2")
		current.AwaitMetric(t, "quotaline_fleet_size 2")

		t.Run("one count", func(t *testing.T) { testSharedCounters(t, released, current) })
		for name, test := range map[string]func(t *testing.T, first, second *harness.Instance){
			"reservations": testReservations,
			"repeats":      testIdempotency,
			"limits":       testChangedLimits,
			"secrets":      testChangedSecrets,
			"history":      testSharedHistory,
		} {
			t.Run(name+" from the release", func(t *testing.T) { test(t, released, current) })
			t.Run(name+" from this build", func(t *testing.T) { test(t, current, released) })
		}
		t.Run("erasure", func(t *testing.T) { testErasure(t, stores, released, current) })
		t.Run("one bill", func(t *testing.T) { testSharedBilling(t, r, released, current) })
		t.Run("plan moves", func(t *testing.T) { testPlanMove(t, released, current) })
		t.Run("endpoints", func(t *testing.T) { testUnknownEndpoint(t, released, current) })
		t.Run("Kathmandu", func(t *testing.T) { testOffsetZone(t, released, current) })
		t.Run("erased usage", func(t *testing.T) { testUsageErasure(t, stores, released, current) })
		t.Run("checkpoints", func(t *testing.T) { testCheckpoints(t, stores, released, current) })

		require.NoError(t, released.Stop())
		assert.Empty(t, errorsIn(released))
		assert.Empty(t, errorsIn(current))
	})
}

// account has one key, named main, and a plan of its own.
type account struct{ name, secret string }

var accounts atomic.Int64

// newAccount creates an account on the first instance, and waits until the others know it.
func newAccount(t *testing.T, rules string, instances ...*harness.Instance) account {
	t.Helper()
	return newAccountIn(t, calendar, rules, instances...)
}

// newAccountIn is like [newAccount], with the fields of another calendar.
func newAccountIn(t *testing.T, calendar, rules string, instances ...*harness.Instance) account {
	t.Helper()
	name := fmt.Sprint("account-", accounts.Add(1))
	a := account{name, "the-secret-of-" + name}
	instances[0].Apply(t, fmt.Sprintf(`
plans: [{name: %[1]s, rules: [%[2]s]}]
accounts: [{name: %[1]s, plan: %[1]s, %[3]s, keys: [{name: main, secret: %[4]s}]}]`, name, rules, calendar, a.secret))
	for _, instance := range instances[1:] {
		instance.AwaitKey(t, a.secret)
	}
	return a
}

// check sends POST /check with the account's key and further fields.
func (a account) check(t *testing.T, instance *harness.Instance, fields string) harness.CheckResponse {
	t.Helper()
	return post(t, instance, "/check", `{"key": "`+a.secret+`", `+fields+`}`)
}

// used returns the counter of the account's first rule.
func (a account) used(t *testing.T, instance *harness.Instance) int64 {
	t.Helper()
	return instance.Usage(t, a.name).Rules[0].Used
}

// awaitUsage waits until every instance reports the same history.
func (a account) awaitUsage(t *testing.T, want harness.Totals, instances ...*harness.Instance) {
	t.Helper()
	for _, instance := range instances {
		harness.WaitFor(t, "the usage", want, func() harness.Totals { return instance.Usage(t, a.name).Totals })
	}
}

func post(t *testing.T, instance *harness.Instance, path, body string) harness.CheckResponse {
	t.Helper()
	status, text := instance.Call(t, http.MethodPost, path, body)
	answer := harness.Decode[harness.CheckResponse](t, text)
	answer.Code = status
	return answer
}

// settle settles a check's reservation with further fields, and requires that to succeed.
func settle(t *testing.T, instance *harness.Instance, reserved harness.CheckResponse, fields string) harness.CheckResponse {
	t.Helper()
	answer := post(t, instance, "/check/settle", `{"reservation": "`+reserved.Reservation+`", `+fields+`}`)
	require.Equal(t, http.StatusOK, answer.Code)
	return answer
}

const monthlyHundred = "{name: monthly, limit: 100, window: month}"

func testSharedCounters(t *testing.T, instances ...*harness.Instance) {
	const limit, checks = 100, 300
	rules := []string{
		"window: day", "window: month", "algorithm: fixed_window, window: " + longWindow, "algorithm: sliding_window, window: " + longWindow,
		"algorithm: sliding_log, window: " + longWindow, "algorithm: token_bucket, window: " + longWindow,
	}
	var used []account
	for _, rule := range rules {
		a := newAccount(t, fmt.Sprintf("{name: cap, limit: %d, %s}", limit, rule), instances...)
		used = append(used, a)
		// Each instance charges once for certain, whichever of them wins the race below.
		for _, instance := range instances {
			require.True(t, instance.Check(t, a.secret).Allowed, rule)
		}
		var allowed atomic.Int64
		var senders sync.WaitGroup
		for n := range checks - len(instances) {
			senders.Go(func() {
				answer, err := instances[n%len(instances)].TryCheck(t.Context(), a.secret, "")
				if assert.NoError(t, err) && answer.Allowed {
					allowed.Add(1)
				}
			})
		}
		senders.Wait()
		assert.EqualValues(t, limit-len(instances), allowed.Load(), rule)
	}
	for _, a := range used {
		a.awaitUsage(t, harness.Totals{Allowed: limit, Refused: checks - limit, Cost: limit}, instances...)
	}
}

func testReservations(t *testing.T, reserver, settler *harness.Instance) {
	a := newAccount(t, monthlyHundred+`, {name: tokens, limit: 5000, window: month, counts: tokens},
		{name: slot, limit: 1, algorithm: concurrency}`, reserver, settler)
	const hour = 3_600_000
	made := a.check(t, reserver, `"cost": 10, "units": {"tokens": 900}, "ttl_ms": 600000`)
	reservation := `{"reservation": "` + made.Reservation + `", `
	require.Equal(t, http.StatusTooManyRequests, a.check(t, settler, `"cost": 1`).Code, "the slot is taken")

	extended := post(t, settler, "/check/extend", reservation+fmt.Sprintf(`"ttl_ms": %d}`, hour))
	require.Equal(t, http.StatusOK, extended.Code)
	assert.Greater(t, post(t, reserver, "/check/extend", reservation+`"ttl_ms": 1000}`).TTL, int64(hour/2), "the maker sees the extension")

	final := reservation + `"cost": 4, "units": {"tokens": 1200}}`
	settled := post(t, settler, "/check/settle", final)
	require.Equal(t, http.StatusOK, settled.Code)
	assert.False(t, settled.Replayed)
	assert.True(t, post(t, reserver, "/check/settle", final).Replayed)
	for _, instance := range []*harness.Instance{reserver, settler} {
		used := map[string]int64{}
		for _, rule := range instance.Usage(t, a.name).Rules {
			used[rule.Name] = rule.Used
		}
		assert.Subset(t, used, map[string]int64{"monthly": 4, "tokens": 1200})
	}
	assert.True(t, a.check(t, reserver, `"cost": 1`).Allowed, "the slot is free")
	a.awaitUsage(t, harness.Totals{Allowed: 2, Refused: 1, Cost: 5}, reserver, settler)
}

func testIdempotency(t *testing.T, first, second *harness.Instance) {
	a := newAccount(t, monthlyHundred, first, second)
	const fields = `"idempotency_key": "order-1", "route": "POST /orders", "units": {"tokens": 5}, "reserve": true, "cost": `
	original, repeat := a.check(t, first, fields+"7"), a.check(t, second, fields+"7")
	assert.False(t, original.Replayed)
	assert.True(t, repeat.Replayed)
	assert.Equal(t, http.StatusBadRequest, a.check(t, second, fields+"8").Code)
	assert.EqualValues(t, 7, a.used(t, second))

	// The releases write tokens differently, but both must name the same reservation.
	assert.False(t, settle(t, first, repeat, `"cost": 3`).Replayed)
	assert.True(t, settle(t, second, original, `"cost": 1`).Replayed)
	assert.EqualValues(t, 3, a.used(t, second))
}

func testChangedLimits(t *testing.T, writer, other *harness.Instance) {
	a := newAccount(t, monthlyHundred, writer, other)
	for _, write := range []struct {
		method, path, body string
		remaining          int64
	}{
		{http.MethodPut, "/plans/%s", `{"rules": [{"name": "monthly", "limit": 200, "window": "month"}]}`, 200},
		{http.MethodPost, "/accounts/%s/overrides", `{"rule": "monthly", "limit": 300}`, 300},
		{http.MethodPost, "/accounts/%s/top-ups", `{"rule": "monthly", "amount": 50}`, 350},
		{http.MethodPost, "/accounts/%s/top-ups", `{"rule": "monthly", "amount": 5}`, 355},
		{http.MethodPut, "/accounts/%s/counters/monthly", `{"used": 30}`, 325},
		{http.MethodPatch, "/accounts/%s/keys/main", `{"budget": 9}`, 9},
	} {
		writer.Admin(t, write.method, fmt.Sprintf(write.path, a.name), write.body)
		for _, instance := range []*harness.Instance{writer, other} {
			harness.WaitFor(t, write.path+" "+write.body, write.remaining, func() int64 {
				rules := instance.Peek(t, a.secret).Rules
				return rules[len(rules)-1].Remaining // a budget comes last
			})
		}
	}
}

func testChangedSecrets(t *testing.T, writer, other *harness.Instance) {
	a := newAccount(t, monthlyHundred, writer, other)
	write := func(method, path, body string) []byte { return writer.Admin(t, method, "/accounts/"+a.name+path, body) }
	secretIn := func(body []byte) string { return harness.Decode[struct{ Secret string }](t, body).Secret }
	await := func(what, secret string, status int) {
		for _, instance := range []*harness.Instance{writer, other} {
			harness.WaitFor(t, what, status, func() int { return instance.Peek(t, secret).Code })
		}
	}

	second := secretIn(write(http.MethodPost, "/keys/main/rotate", `{"overlap_seconds": 3600}`))
	await("the new secret", second, http.StatusOK)
	await("the old secret, during the overlap", a.secret, http.StatusOK)

	// The other instance rotates this time, so it must end an overlap that it did not begin.
	third := secretIn(other.Admin(t, http.MethodPost, "/accounts/"+a.name+"/keys/main/rotate", `{}`))
	await("the third secret", third, http.StatusOK)
	await("the first secret", a.secret, http.StatusUnauthorized)
	await("the second secret", second, http.StatusUnauthorized)

	write(http.MethodPatch, "", `{"suspended": true}`)
	await("the suspension", third, http.StatusForbidden)
	write(http.MethodPatch, "", `{"suspended": false}`)
	spare := secretIn(write(http.MethodPost, "/keys", `{"name": "spare"}`))
	await("a new key", spare, http.StatusOK)

	write(http.MethodDelete, "/keys/main", "")
	await("the revocation", third, http.StatusUnauthorized)

	require.True(t, other.Check(t, spare).Allowed) // the deletion must also remove the other instance's rows
	a.awaitUsage(t, harness.Totals{Allowed: 1, Cost: 1}, writer)
	write(http.MethodDelete, "", "")
	await("the deletion", spare, http.StatusUnauthorized)
}

// testCheckpoints flushes Redis. Each account is charged by one instance, so only that instance can
// have saved its checkpoint.
func testCheckpoints(t *testing.T, stores harness.Stores, instances ...*harness.Instance) {
	var charged []account
	for _, instance := range instances {
		a := newAccount(t, monthlyHundred, instance)
		require.True(t, a.check(t, instance, `"cost": 42`).Allowed)
		instance.Admin(t, http.MethodGet, "/billing", "") // an export saves the checkpoints
		charged = append(charged, a)
	}
	require.NoError(t, stores.Redis.Client.FlushAll(t.Context()).Err())
	for _, a := range charged {
		for _, instance := range instances {
			instance.AwaitKey(t, a.secret)
			harness.WaitFor(t, "the restored quota", 42, func() int64 { return a.used(t, instance) })
		}
	}
}
