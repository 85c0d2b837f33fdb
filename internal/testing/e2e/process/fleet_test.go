package process_test

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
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

func TestOneUnknownIDOnFortyInstancesMakesOneAccountAndOneCount(t *testing.T) {
	t.Parallel()
	const instances, checksEach = 40, 10
	stores := harness.NewStores(t)
	stores.DatabaseURL = testenv.StartPostgres(t, "max_connections=500").URL
	config := harness.WriteTempFile(t, "plans: [{name: free, default: true, rules: [{name: monthly, limit: 100, window: month}]}]")
	// With the race detector, forty servers would starve the tests that run beside this one.
	fleet := stores.Serve("--config", config).WithProgram(harness.PlainBinary(t)).StartMany(t, instances)

	answers, failures, gate := make([]*harness.CheckResponse, instances*checksEach), make([]error, instances*checksEach), make(chan struct{})
	var checks sync.WaitGroup
	for n := range answers {
		checks.Go(func() {
			<-gate
			// A busy machine may take too long to create the account. That 503 charges nothing.
			for deadline := time.Now().Add(harness.HangTimeout); time.Now().Before(deadline); {
				answers[n], failures[n] = fleet[n%instances].TryPost(t.Context(), "/check", wire.Check{ExternalID: "auth0|5f7c"})
				if failures[n] != nil || answers[n].Code != http.StatusServiceUnavailable {
					return
				}
			}
		})
	}
	close(gate)
	checks.Wait()
	require.NoError(t, errors.Join(failures...))

	accounts := testenv.Query[string](t, stores.DatabaseURL, "SELECT name FROM accounts")
	require.Len(t, accounts, 1)
	statuses := map[int]int{}
	for _, answer := range answers {
		require.False(t, answer.Degraded)
		require.Equal(t, accounts[0], answer.Account, "%+v", answer.Problem)
		statuses[answer.Code]++
	}
	assert.Equal(t, map[int]int{http.StatusOK: 100, http.StatusTooManyRequests: 300}, statuses)
}
