package layers_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/limiter"
	"github.com/quotaline/quotaline/limiter/client"
	"github.com/quotaline/quotaline/limiter/memstore"
)

func TestAPacedClientsCallerSeesNo429(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve("--config", writeConfig(t, "[{name: basic, rules: [{name: second, limit: 50, window: 1s}]}]")).Start(t)
	plan, err := limiter.NewPlan("basic", []limiter.Rule{{Name: "second", Limit: 50, Window: time.Second}})
	require.NoError(t, err)
	pacing := client.WithPacing(limiter.New(memstore.New()), limiter.Request{Plan: plan})
	paced := &http.Client{Transport: client.NewTransport(new(http.Transport), pacing)}
	defer paced.CloseIdleConnections()

	var callers sync.WaitGroup
	for range 10 {
		callers.Go(func() {
			for range 20 {
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/check", nil)
				request.Header.Set("X-API-Key", secret)
				if response, err := paced.Do(request); assert.NoError(t, err) {
					assert.Equal(t, http.StatusOK, response.StatusCode)
					assert.NoError(t, response.Body.Close())
				}
			}
		})
	}
	callers.Wait()
	harness.WaitFor(t, "the usage", 200, func() int64 { return server.Usage(t, "acme").Allowed })
}
