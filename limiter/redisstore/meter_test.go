package redisstore_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
)

var monthly = limiter.Rule{Name: "month", Limit: 1000, Period: limiter.Month}

func newMeteredClient(t *testing.T, url string, clock *testenv.Clock) *client {
	t.Helper()
	c := newClient(t, limiter.New(open(t, url), limiter.WithClock(clock.Now)), monthly)
	c.request.Meter = storetest.MonthlyMeter{}
	return c
}

// metered describes the periods of the client's meter.
func (c *client) metered() (periods []string) {
	c.t.Helper()
	readings, err := c.ReadMeters(c.t.Context(), []string{c.request.Account})
	require.NoError(c.t, err)
	for _, r := range readings[0] {
		periods = append(periods, fmt.Sprintf("%s: %d allowed, %d unconfirmed, cost %d", r.FirstUse.UTC().Month(), r.Allowed, r.Unconfirmed, r.Cost))
	}
	return periods
}

// Instances of later releases read these hashes. Do not update the expected fields.
func TestAMetersHashKeepsItsFormat(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	c := newMeteredClient(t, redis.URL, testenv.NewClock("2027-01-01T12:00:00Z"))
	c.check()
	c.request.Cost = new(int64(5))
	c.check()
	assert.Equal(t, map[string]string{
		"1798761600000-1801440000000 @":                          "1798804800000",
		"1798761600000-1801440000000 allowed cost account:month": "1",
		"1798761600000-1801440000000 allowed":                    "1",
		"1798761600000-1801440000000 cost account:month":         "5",
	}, redis.Client.HGetAll(t.Context(), "ql:{a:acme}%meter").Val())
	assert.Greater(t, redis.Client.PTTL(t.Context(), "ql:{a:acme}%meter").Val(), 100*24*time.Hour)
}

func TestAMeterCostsNoFurtherCall(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	c := newMeteredClient(t, redis.URL, testenv.NewClock("2027-01-01T12:00:00Z"))
	c.check()
	before := scriptCalls(t, redis)
	c.check()
	assert.Equal(t, before+1, scriptCalls(t, redis))
}

func TestTheLargestMeteredChecksSplitIntoBatchesThatFit(t *testing.T) {
	t.Parallel()
	const checks = 100
	redis := testenv.StartRedis(t)
	store, rules := open(t, redis.URL), make([]limiter.Rule, 64)
	for i := range rules {
		rules[i] = limiter.Rule{Name: fmt.Sprint("r", i), Limit: limiter.MaxAmount, Period: limiter.Month, Counts: fmt.Sprint("u", i)}
	}
	c := newClient(t, limiter.New(store, limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), rules...)
	c.request.Meter = storetest.MonthlyMeter{}
	whilePaused(t, redis, store, c, checks, func() {
		var callers sync.WaitGroup
		for n := range int64(checks) {
			callers.Go(func() {
				request := c.request
				request.Units = map[string]int64{}
				for i, rule := range rules {
					request.Units[rule.Counts] = n*100 + int64(i)
				}
				decision, err := c.Check(t.Context(), request)
				assert.True(t, err == nil && !decision.Unconfirmed)
			})
		}
		callers.Wait()
	})
	readings, err := c.ReadMeters(t.Context(), []string{c.request.Account})
	require.NoError(t, err)
	assert.EqualValues(t, 100*checks*(checks-1)/2+63*checks, readings[0][0].Units["u63"])
}

func TestAMetersHashHasNoFieldForACombinationOfUnits(t *testing.T) {
	t.Parallel()
	redis, rules := testenv.StartRedis(t), make([]limiter.Rule, 6)
	for i := range rules {
		rules[i] = limiter.Rule{Name: fmt.Sprint("r", i), Limit: 1000, Period: limiter.Month, Counts: fmt.Sprint("u", i)}
	}
	c := newClient(t, limiter.New(open(t, redis.URL), limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), rules...)
	c.request.Meter, c.request.Units = storetest.MonthlyMeter{}, map[string]int64{}
	for combination := range int64(1) << len(rules) {
		for i, rule := range rules {
			c.request.Units[rule.Counts] = combination >> i & 1
		}
		c.check()
	}
	const firstUseAndChecks = 2
	assert.EqualValues(t, firstUseAndChecks+len(rules), redis.Client.HLen(t.Context(), "ql:{a:acme}%meter").Val())
}
