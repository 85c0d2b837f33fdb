package report

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyASlowReadIsCachedAndOnlyForItsAccount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache slowReads[int]
		reads := 0
		get := func(accountID int64, takes time.Duration) int {
			value, err := cache.get(accountID, func() (int, error) {
				time.Sleep(takes)
				reads++
				return reads, nil
			})
			require.NoError(t, err)
			return value
		}
		assert.Equal(t, 1, get(1, quickRead))
		assert.Equal(t, 2, get(1, time.Second))
		assert.Equal(t, 2, get(1, time.Second))
		assert.Equal(t, 3, get(2, time.Second))
		time.Sleep(restPerRead * time.Second)
		assert.Equal(t, 4, get(1, time.Second))
		assert.Len(t, cache.cached, 1, "what has expired is dropped")
	})
}
