package redisstore_test

import (
	"encoding/hex"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

// Instances of different releases share one Redis. The expected keys and values were written
// by the first release, and include counter IDs and an idempotency fingerprint. Do not update them.
func TestACheckStoresWhatTheFirstReleaseStored(t *testing.T) {
	t.Parallel()
	redis, clock := testenv.StartRedis(t), testenv.NewClock("2027-01-01T12:00:00Z")
	c := newClient(t, limiter.New(open(t, redis.URL), limiter.WithClock(clock.Now)),
		limiter.Rule{Name: "Month", Limit: 1000, Period: limiter.Month, Counts: "tokens"},
		limiter.Rule{Name: "sliding", Limit: 10, Window: time.Minute},
		limiter.Rule{Name: "bucket", Limit: 10, Window: time.Minute, Algorithm: limiter.TokenBucket, Per: limiter.PerUser},
		limiter.Rule{Name: "leaky", Limit: 10, Window: time.Minute, Algorithm: limiter.LeakyBucket, Per: limiter.PerIP},
		limiter.Rule{Name: "log", Limit: 10, Window: time.Minute, Algorithm: limiter.SlidingLog},
	)
	c.request.User, c.request.IP = "{u}", netip.MustParseAddr("2001:db8::1")
	c.request.Route, c.request.IdempotencyKey = "post /links/a%2Fb?draft=1", "order-1"
	c.request.Cost, c.request.Units = new(int64(3)), map[string]int64{"tokens": 70, "images": 2, "unused": 0}
	require.True(t, c.check().Allowed)

	stored := map[string]string{}
	for _, key := range redis.Client.Keys(t.Context(), "*").Val() {
		value := redis.Client.Get(t.Context(), key).Val()
		if strings.Contains(key, "%rule:") {
			value = redis.Client.LIndex(t.Context(), key, 0).Val()
		}
		stored[key] = hex.EncodeToString([]byte(value))
	}
	assert.Equal(t, map[string]string{
		"ql:{a:acme}": "02990cdd8400000000f8306ea301460000000000",
		"ql:{a:acme}%once:1a32b540c77a7d3ca00c0b8da67f57aa": "f4c5198be90613430000000000000000000020f0112d7a42000020f0112d7a42",
		"ql:{a:acme}i:2001:db8::":                           "02d80acdd450460000021fd1a201030000000000",
		"ql:{a:acme}k:k":                                    "02e504040f60ea0060ec1fd1a201030000000000",
		"ql:{a:acme}k:k%rule:ac210986":                      "00021fd1a20100000000000000000000000000000840",
		"ql:{a:acme}u:%7bu%7d":                              "028623837750460000021fd1a201030000000000",
	}, stored)
}
