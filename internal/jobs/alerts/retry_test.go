package alerts

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

func TestDeliveriesThatFailTogetherAreRetriedApart(t *testing.T) {
	failedAt := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	retries := map[time.Time]bool{}
	for range 100 {
		var delivery model.DeliveryState
		recordAttempt(&delivery, model.Attempt{At: failedAt, Error: "refused"}, false)
		assert.WithinRange(t, delivery.DueAt, failedAt.Add(5*time.Second), failedAt.Add(6*time.Second))
		retries[delivery.DueAt] = true
	}
	assert.Greater(t, len(retries), 50)
}
