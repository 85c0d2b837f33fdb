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

// fakeQuery returns the number of times that it has run. It takes its time on synctest's clock.
type fakeQuery struct {
	cachedQuery[int64]
	duration time.Duration
	runs     atomic.Int64
	broken   atomic.Bool
}

func startRefreshing(t *testing.T, duration time.Duration) *fakeQuery {
	t.Helper()
	q := &fakeQuery{duration: duration}
	go q.refreshLoop(t.Context(), q.run)
	time.Sleep(duration + time.Millisecond)
	return q
}

func (q *fakeQuery) run(ctx context.Context) (int64, error) {
	select {
	case <-time.After(q.duration):
	case <-ctx.Done():
	}
	if q.broken.Load() {
		return 0, errors.New("broken")
	}
	return q.runs.Add(1), nil
}

func (q *fakeQuery) mustGet(t *testing.T) int64 {
	t.Helper()
	value, err := q.get(t.Context(), q.run)
	require.NoError(t, err)
	return value
}

func TestAFastQueryRunsForEachRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := startRefreshing(t, DefaultSlowQuery)
		assert.Equal(t, []int64{2, 3}, []int64{q.mustGet(t), q.mustGet(t)})
	})
}

func TestASlowQueryIsSharedAndRefreshedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := startRefreshing(t, 200*time.Millisecond)
		start := time.Now()
		assert.Equal(t, []int64{1, 1}, []int64{q.mustGet(t), q.mustGet(t)})
		assert.Zero(t, time.Since(start))

		time.Sleep(3 * time.Second)
		assert.EqualValues(t, 2, q.runs.Load(), "a requested result is refreshed when it expires")
		time.Sleep(maxTTL + time.Second)
		assert.EqualValues(t, 3, q.mustGet(t), "any other result is refreshed once a minute")

		q.broken.Store(true)
		time.Sleep(3 * time.Second)
		_, err := q.get(t.Context(), q.run)
		assert.EqualError(t, err, "broken")
	})
}
