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

func TestAMeterHasWhatRedisDidWhenRepliesAreLost(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	c := newMeteredClient(t, "unix://"+proxy.Socket, testenv.NewClock("2027-01-01T12:00:00Z"))
	dropNextReply := func() {
		c.standing(0) // This reconnects, so that the next reply is the script's.
		proxy.DropNextReply()
	}
	c.check()
	dropNextReply()
	require.True(t, c.check().Unconfirmed)

	c.request.Reserve, c.request.Cost, c.request.IdempotencyKey = true, new(int64(900)), "order"
	dropNextReply()
	require.Error(t, c.check().Failure)
	repeat := c.check()
	require.True(t, repeat.Replayed)
	final := limiter.Final{Cost: new(int64(10))}
	dropNextReply()
	_, err := c.Settle(t.Context(), repeat.Reservation, final)
	require.Error(t, err)
	_, err = c.Settle(t.Context(), repeat.Reservation, final)
	require.NoError(t, err)

	c.awaitFlush()
	assert.Equal(t, []string{"January: 3 allowed, 0 unconfirmed, cost 12"}, c.metered())
	assert.EqualValues(t, 12, c.standing(0).Used)
}

func TestChecksOfAnOutageAreMeteredOnceHoweverTheyAreRepeated(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	up := newMeteredClient(t, redis.URL, clock)
	checkAs := func(c *client, key string) *limiter.Decision {
		c.request.IdempotencyKey = key
		return c.check()
	}
	checkAs(up, "before")
	clock.Advance(4 * time.Minute)
	var pending []limiter.PendingCharge
	for range 2 {
		down := newMeteredClient(t, "unix://"+testenv.Folder(t)+"/redis.sock", clock)
		for _, key := range []string{"", "before", "during", "during", "after", "much later"} {
			checkAs(down, key)
		}
		pending = append(pending, down.TakePending()...)
	}
	clock.Advance(4 * time.Minute)
	checkAs(up, "after")
	require.NoError(t, up.applyPending(pending))
	require.NoError(t, up.applyPending(pending))
	assert.True(t, checkAs(up, "much later").Replayed)

	assert.Equal(t, []string{"January: 6 allowed, 4 unconfirmed, cost 6"}, up.metered())
	assert.EqualValues(t, 6, up.standing(0).Used)
}

func TestARepeatableCheckIsDroppedOnceItCouldCountTwice(t *testing.T) {
	t.Parallel()
	clock := testenv.NewClock("2027-01-01T12:00:00Z")
	down := newMeteredClient(t, "unix://"+testenv.Folder(t)+"/redis.sock", clock)
	down.request.IdempotencyKey = "order"
	down.check()
	clock.Advance(5 * time.Minute)
	up := newMeteredClient(t, testenv.StartRedis(t).URL, clock)
	require.NoError(t, up.applyPending(down.TakePending()))
	assert.Empty(t, up.metered())
}

func TestAnOutagesChargeGoesToItsPeriodUntilThatIsFinal(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-31T23:00:00Z")
	c := newMeteredClient(t, redis.URL, clock)
	redis.Stop()
	c.request.Reserve, c.request.Cost = true, new(int64(50))
	_, err := c.Settle(t.Context(), c.check().Reservation, limiter.Final{Cost: new(int64(70))})
	require.NoError(t, err)
	tooLate := c.TakePending()
	c.request.Reserve = false
	c.check()

	clock.Advance(limiter.MeterGrace)
	redis.Start(t)
	c.awaitFlush()
	clock.Advance(time.Hour)
	require.NoError(t, c.applyPending(tooLate))
	assert.ElementsMatch(t, []string{"January: 1 allowed, 1 unconfirmed, cost 50", "February: 1 allowed, 1 unconfirmed, cost 70"}, c.metered())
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

func TestAReservationWhoseReplyWasLostIsSettledInRedisToo(t *testing.T) {
	t.Parallel()
	proxy := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket())
	c := newMeteredClient(t, "unix://"+proxy.Socket, testenv.NewClock("2027-01-01T12:00:00Z"))
	c.request.Reserve, c.request.Cost = true, new(int64(400))
	for _, c.request.IdempotencyKey = range []string{"", "order"} {
		c.standing(0)
		proxy.DropNextReply()
		reservation := c.check().Reservation
		require.True(t, reservation.Local)
		_, err := c.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(30))})
		require.NoError(t, err)
	}
	c.awaitFlush()
	assert.Equal(t, []string{"January: 2 allowed, 0 unconfirmed, cost 60"}, c.metered())
	assert.EqualValues(t, 60, c.standing(0).Used)
}

func TestAnOutagesReservationIsCorrectedAfterItExpires(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	c := newMeteredClient(t, redis.URL, clock)
	redis.Stop()
	c.request.Reserve, c.request.Cost = true, new(int64(400))
	reservation := c.check().Reservation
	redis.Start(t)
	clock.Advance(2 * limiter.DefaultTTL)
	c.awaitFlush()
	for range 2 {
		_, err := c.Settle(t.Context(), reservation, limiter.Final{Cost: new(int64(30))})
		require.NoError(t, err)
	}
	c.awaitFlush()
	assert.Equal(t, []string{"January: 1 allowed, 1 unconfirmed, cost 30"}, c.metered())
}

func TestTheSumOfAnOutageIsSentUntilRedisHasItOnce(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	proxy := testenv.StartProxy(t, "redis.sock", testenv.Folder(t)+"/nothing.sock")
	c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket), limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), yearly("rate", 100))
	c.request.Meter = storetest.MonthlyMeter{}
	c.checkConcurrently(5)
	require.Error(t, c.Flush(t.Context()))
	proxy.Retarget(redis.Socket())
	require.Eventually(t, func() bool {
		_, err := c.Standings(t.Context(), c.request)
		return err == nil
	}, time.Minute, time.Millisecond)

	// The script fails before it writes anything, which the limiter cannot know.
	require.NoError(t, redis.Client.Do(t.Context(), "ACL", "SETUSER", "default", "-time").Err())
	require.Error(t, c.Flush(t.Context()))
	require.NoError(t, redis.Client.Do(t.Context(), "ACL", "SETUSER", "default", "+time").Err())
	c.standing(0)
	proxy.DropNextReply()
	require.Error(t, c.Flush(t.Context()))
	c.awaitFlush()
	assert.Equal(t, []string{"January: 5 allowed, 5 unconfirmed, cost 5"}, c.metered())
}
