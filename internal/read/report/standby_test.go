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

// source numbers its reads, which take their time on synctest's clock.
type source struct {
	standby[int64]
	takes  time.Duration
	reads  atomic.Int64
	broken atomic.Bool
}

func keptSource(t *testing.T, takes time.Duration) *source {
	t.Helper()
	s := &source{takes: takes}
	go s.keep(t.Context(), s.read)
	time.Sleep(takes + time.Millisecond)
	return s
}

func (s *source) read(ctx context.Context) (int64, error) {
	select {
	case <-time.After(s.takes):
	case <-ctx.Done():
	}
	if s.broken.Load() {
		return 0, errors.New("broken")
	}
	return s.reads.Add(1), nil
}

func (s *source) ask(t *testing.T) int64 {
	t.Helper()
	value, err := s.get(t.Context(), s.read)
	require.NoError(t, err)
	return value
}

func TestAQuickReadIsMadeForEachRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := keptSource(t, quickRead)
		assert.Equal(t, []int64{2, 3}, []int64{s.ask(t), s.ask(t)})
	})
}

func TestASlowReadIsSharedAndRenewedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := keptSource(t, 200*time.Millisecond)
		asked := time.Now()
		assert.Equal(t, []int64{1, 1}, []int64{s.ask(t), s.ask(t)})
		assert.Zero(t, time.Since(asked))

		time.Sleep(3 * time.Second)
		assert.EqualValues(t, 2, s.reads.Load(), "renewed, since it was wanted")
		time.Sleep(longestRest + time.Second)
		assert.EqualValues(t, 3, s.ask(t), "renewed once a minute, while it was not")

		s.broken.Store(true)
		time.Sleep(3 * time.Second)
		_, err := s.get(t.Context(), s.read)
		assert.EqualError(t, err, "broken")
	})
}
