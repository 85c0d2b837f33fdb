package report

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// countingCache caches a query that returns how many times it has been started.
type countingCache struct {
	queryCache[string, int64]
	runs atomic.Int64
}

func (c *countingCache) read(ctx context.Context, key string, duration time.Duration) (int64, error) {
	return c.get(ctx, DefaultSlowQuery, key, func(context.Context) (int64, error) {
		run := c.runs.Add(1)
		time.Sleep(duration)
		return run, nil
	})
}

func (c *countingCache) mustRead(t *testing.T, key string, duration time.Duration) int64 {
	t.Helper()
	value, err := c.read(t.Context(), key, duration)
	require.NoError(t, err)
	return value
}

func TestOnlyASlowQueryIsCachedAndOnlyForItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache countingCache
		assert.EqualValues(t, 1, cache.mustRead(t, "a", DefaultSlowQuery))
		assert.EqualValues(t, 2, cache.mustRead(t, "a", time.Second))
		assert.EqualValues(t, 2, cache.mustRead(t, "a", time.Second))
		assert.EqualValues(t, 3, cache.mustRead(t, "b", time.Second))

		time.Sleep(maxStaleness)
		assert.EqualValues(t, 4, cache.mustRead(t, "a", time.Second))
		assert.Len(t, cache.results, 1, "stale results are dropped")
	})
}

func TestAnExpiredResultStandsInUntilTheNextIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache countingCache
		cache.mustRead(t, "a", time.Second)
		time.Sleep(ttlFactor * time.Second)
		start := time.Now()
		assert.Equal(t, []int64{1, 1}, []int64{cache.mustRead(t, "a", time.Second), cache.mustRead(t, "a", time.Second)})
		assert.Zero(t, time.Since(start))
		time.Sleep(2 * time.Second)
		assert.EqualValues(t, 2, cache.mustRead(t, "a", time.Second))

		time.Sleep(ttlFactor * time.Second)
		broken := func(context.Context) (int64, error) { return 0, errors.New("broken") }
		_, _ = cache.get(t.Context(), DefaultSlowQuery, "a", broken)
		synctest.Wait()
		_, err := cache.get(t.Context(), DefaultSlowQuery, "a", broken)
		assert.EqualError(t, err, "broken", "a failed refresh ends the standing in")
	})
}

func TestAPageGivesUpOnASlowQueryAndALaterOneFindsItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache countingCache
		r := &Report{SlowQuery: DefaultSlowQuery}
		impatiently := func() (int64, error) {
			ctx, cancel := r.withPageTimeout(t.Context(), 0)
			defer cancel()
			return cache.read(ctx, "a", time.Second)
		}
		for range 2 {
			_, err := impatiently()
			require.ErrorIs(t, err, errNotReady)
		}
		time.Sleep(time.Second)
		value, err := impatiently()
		require.NoError(t, err)
		assert.Equal(t, []int64{1, 1}, []int64{value, cache.runs.Load()})
	})
}

func TestAResultThatIsKeptFreshIsNeverWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache countingCache
		const duration = time.Second
		go cache.keepFresh(t.Context(), DefaultSlowQuery, "a", func(ctx context.Context) (int64, error) {
			select {
			case <-time.After(duration):
			case <-ctx.Done():
			}
			return cache.runs.Add(1), nil
		})
		time.Sleep(3*(duration+maxTTL) + 2*duration)
		start := time.Now()
		assert.EqualValues(t, 4, cache.mustRead(t, "a", duration))
		assert.Zero(t, time.Since(start))
	})
}

func TestAQueryThatTimesOutIsReportedAndNotRepeatedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache countingCache
		endless := func(ctx context.Context) (int64, error) {
			cache.runs.Add(1)
			<-ctx.Done()
			return 0, ctx.Err()
		}
		for range 2 {
			_, err := cache.get(t.Context(), DefaultSlowQuery, "a", endless)
			require.ErrorIs(t, err, errTooSlow)
		}
		assert.EqualValues(t, 1, cache.runs.Load())
	})
}

func TestAQueryDoesNotJoinItsCallersTransaction(t *testing.T) {
	type transactionKey struct{}
	var cache queryCache[string, bool]
	joins, err := cache.get(context.WithValue(t.Context(), transactionKey{}, true), DefaultSlowQuery, "a", func(ctx context.Context) (bool, error) {
		return ctx.Value(transactionKey{}) != nil, nil
	})
	require.NoError(t, err)
	assert.False(t, joins)
}
