package redisstore_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// This test pins what mayHaveRun assumes about go-redis and about Redis's error messages.
func TestAFailedCheckIsChargedLaterOnlyIfTheScriptCannotHaveRun(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	proxy := testenv.StartProxy(t, "redis.sock", redis.Socket())
	log := limiter.Rule{Name: "log", Limit: 10, Window: time.Hour, Algorithm: limiter.SlidingLog}
	connect := func(url string) *client {
		return newClient(t, limiter.New(open(t, url), limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now)), daily, log)
	}
	assertFailure := func(c *client, message string, chargedLater bool) {
		t.Helper()
		failure := c.check().Failure
		require.ErrorContains(t, failure, message)
		assert.Equal(t, chargedLater, errors.Is(failure, kernel.ErrNotApplied), failure)
		assert.Equal(t, chargedLater, len(c.TakePending()) == 1, failure)
	}

	assertFailure(connect("unix://"+testenv.Folder(t)+"/missing.sock"), "dial", true)
	assertFailure(connect("unix://nobody:wrong@"+redis.Socket()), "WRONGPASS", true)

	c := connect("unix://" + proxy.Socket)
	c.used()
	proxy.DropNextReply()
	assertFailure(c, proxy.Socket, false)
	c.used()

	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	assertFailure(c, "OOM", true)
	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "0").Err())
	c.used()

	logKeys := redis.Client.Keys(t.Context(), "*%rule:*").Val()
	require.Len(t, logKeys, 1)
	const emptyRecord = "\x02" // The script accepts it as a record, and then fails to read it as a list.
	require.NoError(t, redis.Client.Set(t.Context(), logKeys[0], emptyRecord, 0).Err())
	assertFailure(c, "WRONGTYPE", false)
}
