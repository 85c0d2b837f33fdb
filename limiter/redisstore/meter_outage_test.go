package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/storetest"
)

// partition has two metered clients of one Redis, of which one starts without a way to it.
type partition struct {
	redis      *testenv.Redis
	proxy      *testenv.Proxy
	clock      *testenv.Clock
	up, cutOff *client
}

func newPartition(t *testing.T) *partition {
	t.Helper()
	p := &partition{
		redis: testenv.StartRedis(t), clock: testenv.NewClock("2027-01-01T12:00:00Z"),
		proxy: testenv.StartProxy(t, "redis.sock", testenv.Folder(t)+"/nothing.sock"),
	}
	p.up, p.cutOff = newMeteredClient(t, p.redis.URL, p.clock), newMeteredClient(t, "unix://"+p.proxy.Socket, p.clock)
	return p
}

func (p *partition) heal() {
	p.proxy.Retarget(p.redis.Socket())
	p.cutOff.awaitStore()
}

func (c *client) reserveOnce(cost int64, idempotencyKey string) *limiter.Reservation {
	c.t.Helper()
	c.request.Reserve, c.request.Cost, c.request.IdempotencyKey = true, &cost, idempotencyKey
	return c.check().Reservation
}

func (c *client) settleAt(r *limiter.Reservation, cost int64) limiter.Settlement {
	c.t.Helper()
	settled, err := c.Settle(c.t.Context(), r, limiter.Final{Cost: &cost})
	require.NoError(c.t, err)
	return settled
}

func (c *client) meteredRepeats() int64 {
	c.t.Helper()
	readings, err := c.ReadMeters(c.t.Context(), []string{c.request.Account})
	require.NoError(c.t, err)
	return readings[0][0].Repeated
}

func TestADroppedChargeIsNotRefunded(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	p.up.reserveOnce(950, "")
	reservation := p.cutOff.reserveOnce(900, "order")
	p.clock.Advance(6 * time.Minute)
	p.heal()
	p.cutOff.awaitFlush()
	p.cutOff.settleAt(reservation, 10)
	p.cutOff.awaitFlush()
	assert.Equal(t, []string{"January: 1 allowed, 0 unconfirmed, cost 950"}, p.up.metered())
}

func TestARepeatAfterALostReplySettlesWhatRedisReserved(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	p.heal()
	p.proxy.DropNextReply()
	p.proxy.Retarget(testenv.Folder(t) + "/nothing.sock")
	p.cutOff.reserveOnce(900, "order")
	repeat := p.cutOff.reserveOnce(900, "order")
	p.heal()
	p.cutOff.settleAt(repeat, 10)
	p.cutOff.awaitFlush()
	assert.Equal(t, []string{"January: 1 allowed, 0 unconfirmed, cost 10"}, p.up.metered())
}

func TestASettlementThatChangesRedisIsNoReplay(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	p.heal()
	p.proxy.DropNextReply()
	reservation := p.cutOff.reserveOnce(900, "")
	require.True(t, reservation.Local)
	assert.False(t, p.up.settleAt(reservation, 10).Replayed)
	assert.True(t, p.up.settleAt(reservation, 20).Replayed)
	assert.Equal(t, []string{"January: 1 allowed, 0 unconfirmed, cost 10"}, p.up.metered())
}

// The bill reports a check as uncertain unless the meter has it as unconfirmed or repeated.
func TestARepeatThatLeavesAnEstimateIsNotExplainedAway(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	p.up.reserveOnce(900, "order")
	p.clock.Advance(time.Second)
	repeat := p.cutOff.reserveOnce(900, "order")
	p.heal()
	p.cutOff.settleAt(repeat, 10)
	p.cutOff.awaitFlush()
	assert.Equal(t, []string{"January: 1 allowed, 0 unconfirmed, cost 900"}, p.up.metered())
	assert.Zero(t, p.up.meteredRepeats())
}

func TestARepeatIsCountedOnceHoweverOftenItIsApplied(t *testing.T) {
	t.Parallel()
	p := newPartition(t)
	for _, c := range []*client{p.up, p.cutOff} {
		c.request.IdempotencyKey = "order"
		c.check()
		p.clock.Advance(time.Second)
	}
	pending := p.cutOff.TakePending()
	for range 3 {
		require.NoError(t, p.up.applyPending(pending))
	}
	assert.EqualValues(t, 1, p.up.meteredRepeats())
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
	c.awaitStore()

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
