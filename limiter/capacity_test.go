package limiter_test

import (
	"errors"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/internal/local"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestADividedRuleHoldsNothingMorePastItsCapacity(t *testing.T) {
	t.Parallel()
	store, err := redisstore.Open("unix://" + testenv.Folder(t) + "/never-asked.sock")
	require.NoError(t, err)
	defer store.Close()
	l := limiter.New(store, limiter.WithClock(testenv.NewClock("2027-01-01T12:00:00Z").Now))
	plan, err := limiter.NewPlan("edge", []limiter.Rule{{Name: "hour", Limit: 1, Window: time.Hour, Per: limiter.PerIP, Consistency: limiter.Divided}})
	require.NoError(t, err)

	request, decision := limiter.Request{Plan: plan}, new(limiter.Decision)
	request.IP = netip.MustParseAddr("10.0.0.0")
	for range local.Capacity + 1000 {
		request.IP = request.IP.Next()
		err = errors.Join(err, l.CheckInto(t.Context(), &request, decision))
	}
	require.NoError(t, err)
	records, pending := l.LocalLen()
	assert.Equal(t, local.Capacity, records)
	assert.Zero(t, pending)
}
