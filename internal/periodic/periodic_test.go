package periodic_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/periodic"
)

func TestAJobKeepsItsPauseAndLogsOnceForEachOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var (
			log     strings.Builder
			ran     []float64
			began   = time.Now()
			down    = errors.New("down")
			results = []error{down, down, nil, down, nil}
		)
		periodic.Job{
			ErrorMessage: "cannot work",
			Pause:        func() time.Duration { return time.Duration(len(ran)) * time.Second },
			Do: func(context.Context) error {
				ran = append(ran, time.Since(began).Seconds())
				if len(ran) == len(results) {
					stop()
				}
				return results[len(ran)-1]
			},
		}.Run(ctx, slog.New(slog.NewTextHandler(&log, nil)))

		assert.Equal(t, []float64{0.5, 1.5, 3.5, 6.5, 10.5}, ran)
		assert.Equal(t, 2, strings.Count(log.String(), `msg="cannot work" cause=down`))
	})
}

func TestEveryRunsAtOnceAndPausesAfterEachRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithTimeout(t.Context(), 150*time.Second)
		defer stop()
		var ran []float64
		began := time.Now()
		periodic.Every(ctx, time.Minute, func() { ran = append(ran, time.Since(began).Seconds()) })

		assert.Equal(t, []float64{0, 60, 120}, ran)
		assert.Equal(t, 150*time.Second, time.Since(began))
	})
}
