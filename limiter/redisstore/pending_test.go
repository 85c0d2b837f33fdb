package redisstore_test

import (
	"context"
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// pendingAfterOutage returns what 150 checks leave pending on a limiter whose store is down.
func pendingAfterOutage(t *testing.T, clock *testenv.Clock, request limiter.Request) []limiter.PendingCharge {
	t.Helper()
	down := open(t, "unix://"+testenv.Folder(t)+"/redis.sock")
	c := &client{t: t, Limiter: limiter.New(down, limiter.WithClock(clock.Now)), request: request}
	c.checkConcurrently(149)
	c.request.Reserve = true // and never settled
	c.check()
	charges := c.TakePending()
	assert.Empty(t, c.TakePending())
	return charges
}

func (c *client) applyPending(charges []limiter.PendingCharge) error {
	return errors.Join(c.ApplyPending(c.t.Context(), charges)...)
}

func TestPendingChargesCountOnceWithinTheirPeriod(t *testing.T) {
	t.Parallel()
	perAddress := limiter.Rule{Name: "address", Limit: 100, Period: limiter.Month, Per: limiter.PerIP}
	for name, subject := range map[string]limiter.Subject{
		"a key":      {Account: "acme", Key: "k", IP: netip.MustParseAddr("192.0.2.1")},
		"no account": {User: "{not UTF-8: \xff}", IP: netip.MustParseAddr("2001:db8::1")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy, clock := testenv.StartProxy(t, "redis.sock", testenv.StartRedis(t).Socket()), testenv.NewClock("2027-01-01T12:00:00Z")
			c := newClient(t, limiter.New(open(t, "unix://"+proxy.Socket), limiter.WithClock(clock.Now)), daily, perAddress, yearly("rate", 1000))
			c.request.Subject = subject
			used := func() []int64 { return []int64{c.standing(0).Used, c.standing(1).Used, c.standing(2).Used} }
			charges := pendingAfterOutage(t, clock, c.request)
			require.Len(t, charges, 2)
			assert.Equal(t, subject.Account, charges[0].Account)
			c.used()

			proxy.DropNextReply()
			require.Error(t, c.applyPending(charges))
			require.NoError(t, c.applyPending(charges))
			assert.Equal(t, []int64{151, 151, 1}, used())

			clock.Advance(24 * time.Hour)
			require.NoError(t, c.applyPending(charges))
			assert.Equal(t, []int64{0, 151, 1}, used())
		})
	}
}

func TestAPendingChargeWaitsForARestoreAndMakesACheckpoint(t *testing.T) {
	t.Parallel()
	store, clock := open(t, testenv.StartRedis(t).URL), testenv.NewClock("2027-01-01T12:00:00Z")
	var charged []int64
	keep := limiter.WithCheckpoints(func(c limiter.Checkpoint) { charged = append(charged, c.Charged) })
	c := newClient(t, limiter.New(store, limiter.WithClock(clock.Now), keep), daily)
	charges := pendingAfterOutage(t, clock, c.request)

	require.ErrorContains(t, c.applyPending(charges), "restored")
	require.NoError(t, store.Recover(t.Context(), func(context.Context) error { return nil }))
	require.NoError(t, c.applyPending(charges))
	require.NoError(t, c.applyPending(charges))
	assert.Equal(t, []int64{150, 150}, charged)
}

func TestStoredPendingChargesStayReadable(t *testing.T) {
	t.Parallel()
	c := newClient(t, limiter.New(open(t, testenv.StartRedis(t).URL), limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), daily)
	const stored = `{
		"quotas": [{"rule": "day", "period": "day", "per": "account", "limit": 100, "record": "e2E6YWNtZX0=",
			"counter_id": 2598747325, "window": 90000000, "start": 1798761600000, "end": 1798848000000, "amount": 7}],
		"meter_record": "e2E6YWNtZX0lbWV0ZXI=",
		"meter_charges": [{"start": 1798761600000, "end": 1801440000000, "at": 1798804800000, "figure": "cost", "amount": 7}],
		"idempotency": {"record": "e2E6YWNtZX0lcGVuZGluZzpB", "at": 1798804800000, "ttl": 3024000000}}`
	errs := c.ApplyPending(t.Context(), []limiter.PendingCharge{{Data: []byte("{}")}, {Account: "acme", Data: []byte(stored)}})
	require.ErrorContains(t, errs[0], "is not from TakePending")
	require.NoError(t, errs[1])
	assert.EqualValues(t, 7, c.standing(0).Used)
	assert.Equal(t, []string{"January: 0 allowed, 0 unconfirmed, cost 7"}, c.metered())
}
