package redisstore_test

import (
	"context"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestContract(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	storetest.Run(t, func(t *testing.T) limiter.Store { return open(t, redis.URL) })
}

// open returns a store whose timeout is long enough for a slow machine.
func open(t *testing.T, url string, options ...redisstore.Option) *redisstore.Store {
	t.Helper()
	store, err := redisstore.Open(url, append([]redisstore.Option{redisstore.WithTimeout(time.Minute)}, options...)...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

// client checks one subject on Redis's own clock.
type client struct {
	t *testing.T
	*limiter.Limiter
	request limiter.Request
}

// yearly returns a rule that never refills during a test, whatever the date.
func yearly(name string, limit int64) limiter.Rule {
	return limiter.Rule{Name: name, Limit: 1, Burst: limit, Window: limiter.MaxWindow, Algorithm: limiter.TokenBucket}
}

func newClient(t *testing.T, l *limiter.Limiter, rules ...limiter.Rule) *client {
	t.Helper()
	plan, err := limiter.NewPlan("plan", rules)
	require.NoError(t, err)
	return &client{t: t, Limiter: l, request: limiter.Request{Plan: plan, Subject: limiter.Subject{Account: "acme", Key: "k"}}}
}

func (c *client) check() *limiter.Decision {
	decision, err := c.Check(c.t.Context(), c.request)
	if err != nil {
		panic(err) // require would not work, since other goroutines call this too.
	}
	return decision
}

// used charges one check and returns what the binding rule has used.
func (c *client) used() int64 {
	c.t.Helper()
	decision := c.check()
	require.NoError(c.t, decision.Failure)
	return decision.Binding().Used
}

func (c *client) checkConcurrently(checks int) []*limiter.Decision {
	decisions := make([]*limiter.Decision, checks)
	var callers sync.WaitGroup
	for i := range decisions {
		callers.Go(func() { decisions[i] = c.check() })
	}
	callers.Wait()
	return decisions
}

func scriptCalls(t *testing.T, redis *testenv.Redis) int {
	t.Helper()
	stats := redis.Client.InfoMap(t.Context(), "commandstats").Item("Commandstats", "cmdstat_evalsha")
	first, _, _ := strings.Cut(stats, ",")
	calls, err := strconv.Atoi(strings.TrimPrefix(first, "calls="))
	require.NoError(t, err)
	return calls
}

// whilePaused blocks the store's next call in Redis and then runs checks. It unpauses
// Redis once the store's queue holds the given number of operations.
func whilePaused(t *testing.T, redis *testenv.Redis, store *redisstore.Store, c *client, queued int, checks func()) {
	t.Helper()
	require.NoError(t, redis.Client.Do(t.Context(), "CLIENT", "PAUSE", 600_000, "WRITE").Err())
	var running sync.WaitGroup
	running.Go(func() { c.check() })
	require.Eventually(t, func() bool {
		return redis.Client.InfoMap(t.Context(), "clients").Item("Clients", "blocked_clients") == "1"
	}, time.Minute, time.Millisecond)
	running.Go(checks)
	require.Eventually(t, func() bool { return store.Servers()[0].Waiting == queued }, time.Minute, time.Millisecond)
	require.NoError(t, redis.Client.ClientUnpause(t.Context()).Err())
	running.Wait()
}

func TestWaitingChecksShareOneCall(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, redis.URL)
	require.NoError(t, store.Ping(t.Context()))
	c := newClient(t, limiter.New(store), yearly("year", 1000))

	before := scriptCalls(t, redis)
	whilePaused(t, redis, store, c, 200, func() { c.checkConcurrently(200) })
	assert.Equal(t, before+2, scriptCalls(t, redis))
	assert.EqualValues(t, 202, c.used())
}

func TestTheLargestChecksSplitIntoBatchesThatFit(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, redis.URL)
	for _, algorithm := range []limiter.Algorithm{limiter.SlidingLog, limiter.TokenBucket} {
		rules := make([]limiter.Rule, 64)
		for i := range rules {
			rules[i] = limiter.Rule{Name: fmt.Sprint("r", i), Limit: 1000, Window: limiter.MaxWindow, Algorithm: algorithm, Per: limiter.PerUser}
		}
		c := newClient(t, limiter.New(store), rules...)
		whilePaused(t, redis, store, c, 300, func() {
			var callers sync.WaitGroup
			for i := range int64(300) {
				callers.Go(func() {
					request := c.request
					request.User, request.Cost = fmt.Sprint(i), new(1+i/30)
					decision, err := c.Check(t.Context(), request)
					if assert.NoError(t, err) && assert.NoError(t, decision.Failure) {
						assert.Equal(t, 1+i/30, decision.Rules[63].Used)
					}
				})
			}
			callers.Wait()
		})
	}
}

func TestAFullQueueRefusesEvenOpenRules(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, redis.URL)
	store.LimitQueue(10)
	c := newClient(t, limiter.New(store), yearly("year", 1000))

	require.NoError(t, redis.Client.Do(t.Context(), "CLIENT", "PAUSE", 600_000, "WRITE").Err())
	decisions := make(chan *limiter.Decision)
	for range 100 {
		go func() { decisions <- c.check() }()
	}
	overflow := <-decisions
	assert.False(t, overflow.Allowed)
	assert.Equal(t, limiter.Overloaded, overflow.Reason)
	assert.Equal(t, time.Second, overflow.RetryAfter)

	require.NoError(t, redis.Client.ClientUnpause(t.Context()).Err())
	var allowed int64
	for range 99 {
		if (<-decisions).Allowed {
			allowed++
		}
	}
	assert.Equal(t, allowed+1, c.used(), "every allowed check was counted")
}

func TestACancelledCheckIsNotSent(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	store := open(t, redis.URL)
	c := newClient(t, limiter.New(store), yearly("year", 10))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	whilePaused(t, redis, store, c, 1, func() {
		var decision limiter.Decision
		require.ErrorIs(t, c.CheckInto(cancelled, &c.request, &decision), context.Canceled)
		assert.EqualValues(t, 1, decision.Cost)
	})
	assert.EqualValues(t, 2, c.used())
}

func TestARefusalIsCachedBriefly(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	store := open(t, redis.URL)
	second := limiter.Rule{Name: "second", Limit: 1, Window: time.Second, Algorithm: limiter.FixedWindow}
	c := newClient(t, limiter.New(store, limiter.WithClock(clock.Now)), second)
	require.True(t, c.check().Allowed)
	require.False(t, c.check().Allowed)
	before := scriptCalls(t, redis)

	clock.Advance(249 * time.Millisecond)
	for _, decision := range c.checkConcurrently(100) {
		assert.Equal(t, 751*time.Millisecond, decision.RetryAfter)
		assert.Equal(t, clock.Now().UnixMilli(), decision.At.UnixMilli())
	}
	assert.Equal(t, before, scriptCalls(t, redis))

	other := newClient(t, limiter.New(store, limiter.WithClock(clock.Now)), second)
	require.NoError(t, other.Set(t.Context(), other.request, "second", 0))
	c.request.Peek = true
	assert.True(t, c.check().Allowed, "a peek asks Redis")
	c.request.Peek = false
	assert.False(t, c.check().Allowed)
	clock.Advance(time.Millisecond)
	assert.True(t, c.check().Allowed, "a reset elsewhere shows after 250 ms")
}

func TestEveryKeyExpiresAndSharesItsChecksHashTag(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	var rules []limiter.Rule
	for _, per := range []limiter.Per{limiter.PerKey, limiter.PerAccount, limiter.PerUser, limiter.PerIP} {
		rules = append(rules,
			limiter.Rule{Name: "log-" + string(per), Limit: 5, Window: time.Hour, Algorithm: limiter.SlidingLog, Per: per},
			limiter.Rule{Name: "hour-" + string(per), Limit: 5, Window: time.Hour, Per: per},
			limiter.Rule{Name: "slots-" + string(per), Limit: 5, Algorithm: limiter.Concurrency, Per: per},
		)
	}
	c := newClient(t, limiter.New(open(t, redis.URL)), rules...)
	address := netip.MustParseAddr("198.51.100.7")
	for _, subject := range []limiter.Subject{
		{Account: "}{a}", Key: "{k}", User: "{u}", IP: address},
		{Key: "}", User: "{u}", IP: address},
		{User: "{u}", IP: address},
	} {
		require.NoError(t, redis.Client.FlushAll(t.Context()).Err())
		c.request.Subject = subject
		c.request.TTL, c.request.IdempotencyKey = time.Hour, "{i}"
		require.EqualValues(t, 1, c.used())
		c.request.IdempotencyKey = ""
		_, err := c.Settle(t.Context(), c.check().Reservation, limiter.Final{Cost: new(int64(0))})
		require.NoError(t, err)

		tags := map[string]bool{}
		for _, key := range redis.Client.Keys(t.Context(), "*").Val() {
			tags[key[strings.Index(key, "{"):strings.Index(key, "}")]] = true
			ttl := redis.Client.PTTL(t.Context(), key).Val()
			assert.True(t, ttl > time.Minute && ttl <= 2*time.Hour, "%s lives %v", key, ttl)
		}
		assert.Len(t, tags, 1)
	}
}

func TestExpiredEntriesAreRemovedFromTheirRecord(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	l := limiter.New(open(t, redis.URL), limiter.WithClock(clock.Now))
	for i := range 50 {
		renamed := limiter.Rule{Name: fmt.Sprint("r", i), Limit: 1, Window: time.Second}
		assert.EqualValues(t, i+1, newClient(t, l, renamed, yearly("year", 100)).check().Rules[1].Used)
		clock.Advance(2 * time.Second)
	}
	assert.EqualValues(t, 1+2*28, redis.Client.StrLen(t.Context(), "ql:{a:acme}k:k").Val())
}

func TestBadURLsAreExplainedWithoutThePassword(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"localhost:6379":                      "redis://host:6379",
		"http://localhost":                    "scheme",
		"redis://:hunter2%zz@localhost":       "percent-encode",
		"redis://localhost/db":                "database number",
		"redis+ring://:hunter2@localhost":     "redis+cluster or redis+sentinel",
		"redis+sentinel://:hunter2@localhost": "master_name",
		"redis+cluster://:hunter2@a:1,b:x":    "?addr=",
	} {
		_, err := redisstore.Open(url)
		require.ErrorContains(t, err, want, url)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestARecordWidensWhenItsNumbersGrow(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	c := newClient(t, limiter.New(open(t, redis.URL), limiter.WithClock(clock.Now)),
		limiter.Rule{Name: "hour", Limit: 1 << 30, Window: time.Hour, Algorithm: limiter.FixedWindow})
	length := func() int64 { return redis.Client.StrLen(t.Context(), "ql:{a:acme}k:k").Val() }

	c.request.Cost = new(int64(1<<24 - 1))
	assert.EqualValues(t, 1<<24-1, c.used())
	assert.EqualValues(t, 1+19, length())
	c.request.Cost = nil
	assert.EqualValues(t, 1<<24, c.used())
	assert.EqualValues(t, 1+28, length())
	assert.EqualValues(t, 1<<24+1, c.used())
}
