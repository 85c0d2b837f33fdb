package harness

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

// Totals holds the totals of a usage report.
type Totals struct {
	Allowed, Refused, Cost int64
}

// Usage is the usage of the last 24 hours, and the live counters.
type Usage struct {
	Totals
	Rules []wire.Standing
}

// Admin sends a request to a path under /api/v1, requires it to succeed, and returns the body.
func (i *Instance) Admin(tb testing.TB, method, path, body string) []byte {
	tb.Helper()
	status, text := i.Call(tb, method, "/api/v1"+path, body)
	require.Less(tb, status, http.StatusMultipleChoices, "%s %s: %s", method, path, text)
	return text
}

// Call makes any request with the admin token.
func (i *Instance) Call(tb testing.TB, method, path, body string) (status int, _ []byte) {
	tb.Helper()
	status, text, err := i.TryCall(tb.Context(), method, path, body)
	require.NoError(tb, err)
	return status, text
}

// TryCall is like [Instance.Call], but returns an error instead of failing the test.
func (i *Instance) TryCall(ctx context.Context, method, path, body string) (status int, _ []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, i.URL+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+AdminToken)
	request.Header.Set("Content-Type", "application/json")
	response, err := i.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, text, err
}

// AwaitMetric waits until /metrics has a line, such as "quotaline_fleet_size 3".
func (i *Instance) AwaitMetric(tb testing.TB, line string) {
	tb.Helper()
	WaitUntil(tb, line, func() bool {
		_, metrics := i.Call(tb, http.MethodGet, "/metrics", "")
		return strings.Contains(string(metrics), "\n"+line+"\n")
	})
}

// Apply applies the text of a config file.
func (i *Instance) Apply(tb testing.TB, config string) {
	tb.Helper()
	i.Admin(tb, http.MethodPost, "/config/apply", config)
}

// Usage returns an account's usage.
func (i *Instance) Usage(tb testing.TB, account string) Usage {
	tb.Helper()
	return Decode[Usage](tb, i.Admin(tb, http.MethodGet, "/accounts/"+account+"/usage", ""))
}

// Decode parses a JSON body.
func Decode[T any](tb testing.TB, body []byte) T {
	tb.Helper()
	var value T
	require.NoError(tb, json.Unmarshal(body, &value), "%s", body)
	return value
}
