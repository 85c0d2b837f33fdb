package report

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/jobs/periodic"
)

const (
	// quickRead is the longest read that a request makes for itself.
	quickRead = 25 * time.Millisecond
	// restPerRead bounds the share of time that is spent on a slow read.
	restPerRead = 10
	longestRest = time.Minute
)

// standby keeps a slow read off the path of requests: all share its last result,
// which is renewed in the background. While the read is quick, each makes its own.
// The zero value is ready.
type standby[T any] struct {
	last   atomic.Pointer[reading[T]]
	wanted atomic.Bool
}

type reading[T any] struct {
	value T
	ended time.Time
	took  time.Duration
}

func (s *standby[T]) get(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	if last := s.last.Load(); last != nil && last.took > quickRead {
		s.wanted.Store(true)
		return last.value, nil
	}
	return s.renew(ctx, read)
}

func (s *standby[T]) renew(ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	began := time.Now()
	value, err := read(ctx)
	if err == nil {
		s.last.Store(&reading[T]{value: value, ended: time.Now(), took: time.Since(began)})
	}
	return value, err
}

// keep renews the result until ctx ends: often while it is wanted, and otherwise
// so that the first to ask finds a recent one.
func (s *standby[T]) keep(ctx context.Context, read func(context.Context) (T, error)) {
	periodic.Every(ctx, time.Second, func() {
		if s.isDue() {
			s.wanted.Store(false)
			if _, err := s.renew(ctx, read); err != nil {
				s.last.Store(nil) // so a request meets the error, and reports it
			}
		}
	})
}

func (s *standby[T]) isDue() bool {
	last := s.last.Load()
	if last == nil {
		return true
	}
	rested := time.Since(last.ended)
	return rested >= longestRest || (s.wanted.Load() && rested >= restPerRead*last.took)
}
