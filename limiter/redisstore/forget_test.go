package redisstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/redisstore"
)

func TestForgettingAccountsOnEveryShard(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, nil)
	store := open(t, cluster.URL, redisstore.WithPrefix("[odd*]"))
	l, rule := limiter.New(store), limiter.Rule{Name: "r", Limit: 9, Window: time.Hour, Algorithm: limiter.SlidingLog}
	spend := func(account string) int64 {
		c := newClient(t, l, rule)
		c.request.Account = account
		return c.check().Rules[0].Used
	}
	forgotten := []string{"{braced}"}
	for _, c := range clientPerShard(t, cluster, l, rule) {
		forgotten = append(forgotten, c.request.Account)
	}
	for _, account := range forgotten {
		spend(account)
		spend(account + "-kept")
	}

	require.NoError(t, store.Forget(t.Context(), forgotten...))
	for _, account := range forgotten {
		assert.EqualValues(t, 1, spend(account), account)
		assert.EqualValues(t, 2, spend(account+"-kept"), account)
	}
}
