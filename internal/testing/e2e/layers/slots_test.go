package layers_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	workers = 1000
	slots   = 20
)

// workerPool is a set of workers that spread their calls over a fleet.
type workerPool struct {
	t      *testing.T
	fleet  []*harness.Instance
	client *http.Client
}

func (c *workerPool) call(instance int, path, body string) (answer wire.Answer) {
	request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.fleet[instance%len(c.fleet)].URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+harness.AdminToken)
	if response, err := c.client.Do(request); assert.NoError(c.t, err) {
		defer response.Body.Close()
		assert.NoError(c.t, json.NewDecoder(response.Body).Decode(&answer))
		assert.False(c.t, answer.Degraded)
	}
	return answer
}

// run makes every worker ask for a slot, and returns how many slots were granted.
func (c *workerPool) run(tries int, ttl time.Duration, job func(worker int, reservation string)) int {
	var admitted atomic.Int64
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for range tries {
				if answer := c.call(worker, "/check", fmt.Sprintf(`{"key": %q, "ttl_ms": %d}`, secret, ttl.Milliseconds())); answer.Allowed {
					admitted.Add(1)
					job(worker, fmt.Sprintf(`{"reservation": %q}`, answer.Reservation))
				}
			}
		})
	}
	running.Wait()
	return int(admitted.Load())
}

func TestAThousandWorkersNeverHoldMoreThanTheCap(t *testing.T) {
	config := writeConfig(t, fmt.Sprintf("[{name: basic, rules: [{name: slots, limit: %d, algorithm: concurrency}]}]", slots))
	serve := harness.NewStores(t).Serve("--config", config)
	c := &workerPool{t: t, fleet: serve.StartMany(t, 3), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}}}
	defer c.client.CloseIdleConnections()
	for _, instance := range c.fleet {
		instance.AwaitKey(t, secret)
	}
	held := func() int64 { return c.fleet[0].Peek(t, secret).Rules[0].Used }

	var holding atomic.Int64
	admitted := c.run(3, time.Hour, func(worker int, reservation string) {
		assert.LessOrEqual(t, holding.Add(1), int64(slots))
		assert.True(t, c.call(worker+1, "/check/extend", reservation).Allowed)
		holding.Add(-1)
		assert.True(t, c.call(worker+2, "/check/settle", reservation).Allowed)
	})
	assert.GreaterOrEqual(t, admitted, slots)
	require.Zero(t, held())

	// Now every worker dies with its slot, and so does every instance.
	die := func(int, string) {}
	require.GreaterOrEqual(t, c.run(1, 2*time.Second, die), slots)
	for _, instance := range c.fleet {
		instance.Kill()
	}
	c.fleet = serve.StartMany(t, 3)
	harness.WaitFor(t, "every slot to return", 0, held)
	assert.Equal(t, slots, c.run(1, time.Hour, die))
}
