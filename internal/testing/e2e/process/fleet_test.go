package process_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestThreeInstancesAdmitExactlyTheLimit(t *testing.T) {
	t.Parallel()
	fleet := harness.NewStores(t).Serve().StartMany(t, 3) // all three race to migrate

	long := "window: " + harness.LongWindow()
	for name, rule := range map[string]string{
		"fixed_window":   long + ", algorithm: fixed_window",
		"sliding_window": long + ", algorithm: sliding_window",
		"sliding_log":    long + ", algorithm: sliding_log",
		"token_bucket":   long + ", algorithm: token_bucket",
		"day":            "window: day",
		"month":          "window: month",
	} {
		t.Run(name, func(t *testing.T) {
			config := singleKeyConfig(name, fmt.Sprintf("{name: cap, limit: 100, %s}", rule))
			fleet[0].Apply(t, config)
			for _, instance := range fleet {
				instance.AwaitKey(t, secretOf(name))
			}

			statuses := map[int]int{}
			for _, answer := range checkConcurrently(t, fleet, secretOf(name), 1000) {
				require.False(t, answer.Degraded)
				statuses[answer.Code]++
			}
			require.Equal(t, map[int]int{http.StatusOK: 100, http.StatusTooManyRequests: 900}, statuses)
			harness.WaitFor(t, "the usage", harness.Totals{Allowed: 100, Refused: 900, Cost: 100}, func() harness.Totals {
				return fleet[1].Usage(t, name).Totals
			})
		})
	}
}

func TestARevokedKeyIsRefusedByEveryInstance(t *testing.T) {
	t.Parallel()
	fleet := harness.NewStores(t).Serve("--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyHundred))).StartMany(t, 3)
	key := secretOf("acme")
	for _, instance := range fleet {
		instance.AwaitKey(t, key)
		require.True(t, instance.Check(t, key).Allowed)
	}

	fleet[0].Admin(t, http.MethodDelete, "/accounts/acme/keys/main", "")

	answer := fleet[0].Check(t, key)
	require.Equal(t, http.StatusUnauthorized, answer.Code)
	assert.Equal(t, wire.KeyInvalid, answer.Reason)
	for _, other := range fleet[1:] {
		harness.WaitFor(t, "a refusal", http.StatusUnauthorized, func() int { return other.Check(t, key).Code })
	}
}

// checkConcurrently spreads checks over the instances, and sends them all at the same moment.
func checkConcurrently(t *testing.T, fleet []*harness.Instance, key string, count int) []*harness.CheckResponse {
	t.Helper()
	answers, failures, gate := make([]*harness.CheckResponse, count), make([]error, count), make(chan struct{})
	var checks sync.WaitGroup
	for n := range count {
		checks.Go(func() {
			<-gate
			answers[n], failures[n] = fleet[n%len(fleet)].TryCheck(t.Context(), key, "")
		})
	}
	close(gate)
	checks.Wait()
	require.NoError(t, errors.Join(failures...))
	return answers
}
