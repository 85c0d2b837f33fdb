package fleet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARateFollowsTrafficWithinThreeSeconds(t *testing.T) {
	var (
		meter rateMeter
		total int64
		rates []float64
	)
	for second, checks := range []int64{0, 0, 0, 0, 60, 60, 60, 60, 0, 0, 0, 0} {
		total += checks
		rates = append(rates, meter.perSecond(time.Unix(int64(second), 0), total))
	}
	assert.Equal(t, []float64{0, 0, 0, 0, 20, 40, 60, 60, 40, 20, 0, 0}, rates)
	assert.Len(t, meter.readings, 4)
}
