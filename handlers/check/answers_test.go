package check_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

func TestAllowedAnswer(t *testing.T) {
	q := start(t, "name: minute, limit: 100, window: 1m, algorithm: fixed_window")
	q.Clock.Advance(18750 * time.Millisecond)

	response := q.Do("GET /check", "", withKey).Expect(http.StatusOK)

	assert.JSONEq(t, `{"allowed": true, "account": "acme", "plan": "basic", "key": "first", "rule": "minute",
		"limit": 100, "remaining": 99, "reset_after_ms": 41250,
		"rules": [{"name": "minute", "limit": 100, "used": 1, "remaining": 99, "reset_after_ms": 41250}]}`, response.Body)
	for name, want := range map[string]string{
		"X-RateLimit-Limit": "100", "X-RateLimit-Remaining": "99", "X-RateLimit-Used": "1", "X-RateLimit-Resource": "minute",
		"RateLimit": `"minute";r=99;t=42;a=99;w=42`, "RateLimit-Policy": `"minute";q=100;w=60`, "Cache-Control": "no-store",
		"X-Quotaline-Account": "acme", "X-Quotaline-Plan": "basic", "X-Quotaline-Key": "first", "Retry-After": "",
	} {
		assert.Equal(t, want, response.Header.Get(name), name)
	}
}

func TestRefusalNamesTheMomentOfTheReset(t *testing.T) {
	q := start(t, "name: minute, limit: 1, window: 1m, algorithm: fixed_window")
	q.Clock.Advance(45 * time.Second)
	q.Check(byFirstKey).Expect(http.StatusOK)

	response := q.Check(byFirstKey).Expect(http.StatusTooManyRequests)

	assert.Equal(t, "15", response.Header.Get("Retry-After"))
	assert.Equal(t, strconv.FormatInt(q.Clock.Now().Unix()+15, 10), response.Header.Get("X-RateLimit-Reset"))
	assert.Equal(t, "the rule 'minute' has 0 of 1 left; try again in 15 seconds", response.Detail())
	assert.Equal(t, wire.RateLimited, response.Answer().Reason)
	assert.Equal(t, []string{"minute"}, response.Answer().Violated)
}

func TestWaitingExactlyRetryAfterPasses(t *testing.T) {
	for _, algorithm := range []string{"fixed_window", "sliding_window", "sliding_log", "token_bucket", "leaky_bucket, max_delay: 0"} {
		t.Run(algorithm, func(t *testing.T) {
			q := start(t, "name: r, limit: 3, window: 7s, algorithm: "+algorithm)
			q.Passes(3, byFirstKey)
			wait := time.Duration(q.Check(byFirstKey).Expect(http.StatusTooManyRequests).Answer().RetryAfter) * time.Millisecond

			q.Clock.Advance(wait - time.Millisecond)
			assert.Equal(t, "1", q.Check(byFirstKey).Expect(http.StatusTooManyRequests).Header.Get("Retry-After"))
			q.Clock.Advance(time.Millisecond)
			q.Check(byFirstKey).Expect(http.StatusOK)
		})
	}
}

func TestRemainingCountsDownToZero(t *testing.T) {
	q := start(t, "name: minute, limit: 4, window: 1m")
	var remaining []string
	for range 6 {
		remaining = append(remaining, q.Check(byFirstKey).Header.Get("X-RateLimit-Remaining"))
	}
	assert.Equal(t, []string{"3", "2", "1", "0", "0", "0"}, remaining)
}

func TestRefusalChargesNoRule(t *testing.T) {
	q := start(t, "name: minute, limit: 2, window: 1m", "name: hour, limit: 10, window: 1h")
	assert.Equal(t, 2, q.Passes(20, byFirstKey))
	assert.EqualValues(t, 2, q.Check(byFirstKey).Answer().Rules[1].Used)
}

func TestTheRuleWithTheLongestWaitBinds(t *testing.T) {
	q := start(t, "name: minute, limit: 2, window: 1m", "name: monthly, limit: 1000, window: month")
	q.Passes(2, byFirstKey)
	assert.Equal(t, "minute", q.Check(byFirstKey).Header.Get("X-RateLimit-Resource"))

	q.API("PUT /accounts/acme/counters/monthly", `{"used": 1000}`).Expect(http.StatusOK)
	response := q.Check(byFirstKey)
	assert.Equal(t, "monthly", response.Header.Get("X-RateLimit-Resource"))
	assert.Equal(t, wire.QuotaExceeded, response.Answer().Reason)
}

func TestCostAboveTheLimit(t *testing.T) {
	q := start(t, "name: minute, limit: 20, window: 1m")
	response := q.Check(with(`"cost": 21`)).Expect(http.StatusTooManyRequests)
	assert.Equal(t, wire.CostExceedsLimit, response.Answer().Reason)
	assert.Empty(t, response.Header.Get("Retry-After"))
	q.Check(with(`"cost": 20`)).Expect(http.StatusOK)
}

func TestTheLargestLimitReadsBackWhole(t *testing.T) {
	q := start(t, "name: year, limit: 1000000000000, window: 366d")
	response := q.Check(byFirstKey)
	assert.Contains(t, response.Body, `"limit":1000000000000,"remaining":999999999999,`)
	assert.Equal(t, "999999999999", response.Header.Get("X-RateLimit-Remaining"))
	assert.Contains(t, q.API("GET /plans/basic", "").Body, `"limit":1000000000000,`)
}

func TestPeekChargesNothing(t *testing.T) {
	q := start(t, "name: minute, limit: 1, window: 1m")
	assert.Equal(t, 3, q.Passes(3, with(`"peek": true`)))
	assert.Equal(t, 1, q.Passes(2, byFirstKey))
	assert.Equal(t, 0, q.Passes(1, with(`"peek": true`)))
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"allowed":1,"refused":1,"cost":1`)
}

func TestUnits(t *testing.T) {
	q := start(t, "name: tokens, limit: 1000, window: 1m, counts: Tokens")
	assert.Equal(t, 1, q.Passes(2, with(`"units": {"TOKENS": 600, "images": 5}`)))
	assert.Equal(t, 2, q.Passes(2, byFirstKey), "a unit left out is 0")
	assert.Equal(t, 1, q.Passes(1, with(`"units": {"tokens": 400}`)))
	assert.Equal(t, 0, q.Passes(1, byFirstKey), "until the rule is used up")
}

func TestDelayIsReportedToServersAndServedForGateways(t *testing.T) {
	q := start(t, "name: paced, limit: 100, window: 1s, algorithm: leaky_bucket")
	assert.Zero(t, q.Check(byFirstKey).Answer().Delay)
	assert.EqualValues(t, 10, q.Check(byFirstKey).Answer().Delay)

	asked := time.Now()
	served := q.Do("GET /check", "", withKey).Expect(http.StatusOK).Answer()
	assert.GreaterOrEqual(t, time.Since(asked), 20*time.Millisecond)
	assert.Zero(t, served.Delay)
}

func TestBadChecksNameTheFieldAndChargeNothing(t *testing.T) {
	q := start(t, "name: minute, limit: 2, window: 1m")
	q.Check(byFirstKey).Expect(http.StatusOK)

	for body, want := range map[string]string{
		with(`"cost": -3`):                                            "cost: must be a whole number",
		with(`"cost": 1.5`):                                           "cost: must be a whole number",
		with(`"cost": "many"`):                                        "cost: must be a whole number",
		with(`"cost": 1000000000001`):                                 "cost: must be a whole number",
		with(`"units": {"tokens": -1}`):                               "units.tokens: must be a whole number",
		with(`"units": {"cost": 1}`):                                  `units: "cost" is not a valid unit name`,
		with(`"units": {"a": 1, "A": 2}`):                             `units: "a" appears twice`,
		with(`"ip": "198.51.100"`):                                    "ip: must be one IPv4 or IPv6 address",
		with(`"route": "links"`):                                      "route: needs a path",
		with(`"user": "` + strings.Repeat("u", 257) + `"`):            "user: must be at most 256 bytes",
		with(`"account": "acme"`):                                     "account: cannot be combined with key",
		with(`"plan": "basic"`):                                       "plan: cannot be combined with key",
		with(`"costs": 1`):                                            `unknown field "costs"`,
		with(`"reserve": "yes"`):                                      "reserve: must be true or false",
		with(`"ttl_ms": 0`):                                           "ttl_ms: must be a whole number from 1",
		with(`"ttl_ms": 1e18`):                                        "ttl_ms: must be a whole number from 1",
		with(`"idempotency_key": "` + strings.Repeat("k", 257) + `"`): "idempotency_key: must be at most 256 bytes",
		`{"plan": "basic"}`:                                           "plan: needs user or ip",
		`{"key": `:                                                    "not valid JSON",
	} {
		response := q.Check(body).Expect(http.StatusBadRequest)
		assert.Contains(t, response.Detail(), want)
		assert.Equal(t, wire.BadRequest, response.Answer().Reason)
	}
	tooLarge := q.Check(with(`"route": "/` + strings.Repeat("x", wire.MaxCheckBytes) + `"`)).Expect(http.StatusRequestEntityTooLarge)
	assert.Equal(t, "the body is larger than 64 KiB", tooLarge.Detail())

	require.Equal(t, 1, q.Passes(3, byFirstKey))
}
