package local_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
	"github.com/quotaline/quotaline/limiter/internal/local"
)

func TestAReservationsQuotasAreAddedTogether(t *testing.T) {
	counters := local.New(local.Backend{}, func() time.Time { return time.Unix(1, 0) }, false)
	op := &kernel.Op{Records: [][]byte{[]byte("account")}, Counters: []kernel.Counter{{ID: 1, Amount: 5}, {ID: 2, Amount: 5}}}
	periods := []string{"day", "month"}

	var taking sync.WaitGroup
	var taken []string
	counters.AddQuotaCharges(op, kernel.Receipt{ID: 1}, func(counter int) local.Quota {
		if counter == 1 { // Try to take the charges when only the first has been added.
			taking.Go(func() {
				counters.TakeQuotaCharges(func(_ []byte, _ kernel.Counter, quota local.Quota) { taken = append(taken, quota.Period) })
			})
			runtime.Gosched()
		}
		return local.Quota{Period: periods[counter]}
	})
	taking.Wait()
	assert.ElementsMatch(t, periods, taken)
}
