package model_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

func FuzzWindow(f *testing.F) {
	for _, seed := range []string{"90s", "1h30m", "1.5 hours", "per minute", "24h", "366d", "Monthly", "0", "1M", "010s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		length, period, err := model.Window(text).Parse()
		if err != nil || period != "" {
			require.Zero(t, length)
			return
		}
		require.True(t, 0 <= length && length <= limiter.MaxWindow, length)
		again, period, err := model.Window(model.FormatDuration(length)).Parse()
		require.NoError(t, err)
		require.Empty(t, period)
		require.Equal(t, length, again)
	})
}
