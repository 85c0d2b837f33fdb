package process_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestCurlSucceedsByObeyingRetryAfter(t *testing.T) {
	t.Parallel()
	// Without the header curl would wait one second, and be refused again.
	config := singleKeyConfig("acme", "{name: slow, limit: 1, window: 2s, algorithm: sliding_log}")
	server := harness.NewStores(t).Serve("--config", harness.WriteTempFile(t, config)).Start(t)
	curl := harness.Shell(fmt.Sprintf("curl -si --retry 1 -H 'X-API-Key: %s' %s/check", secretOf("acme"), server.URL))

	// Each run uses up the limit. On a slow machine the next run may come too late to be refused,
	// so the test repeats until a run is refused.
	harness.WaitUntil(t, "a run that has to retry", func() bool {
		output := curl.Output(t)
		require.Contains(t, output, "HTTP/1.1 200 OK")
		return strings.HasPrefix(output, "HTTP/1.1 429") && strings.Contains(output, "Retry-After: 2\r\n")
	})
}
