package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

// CheckResponse is the body of a check's response, with its status and headers.
type CheckResponse struct {
	wire.Answer
	Header http.Header `json:"-"`
	// Code is the HTTP status code.
	Code int `json:"-"`
}

// Check calls GET /check with a key.
func (i *Instance) Check(tb testing.TB, key string) *CheckResponse {
	tb.Helper()
	return i.CheckRoute(tb, key, "")
}

// CheckRoute calls GET /check as a gateway does for a route, such as "POST /links".
func (i *Instance) CheckRoute(tb testing.TB, key, route string) *CheckResponse {
	tb.Helper()
	answer, err := i.TryCheck(tb.Context(), key, route)
	require.NoError(tb, err)
	return answer
}

// TryCheck is like [Instance.CheckRoute], but returns an error instead of failing the test. Use it
// from other goroutines, or when the server may have stopped.
func (i *Instance) TryCheck(ctx context.Context, key, route string) (*CheckResponse, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, i.URL+"/check", http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("X-API-Key", key)
	if method, uri, ok := strings.Cut(route, " "); ok {
		request.Header.Set("X-Forwarded-Method", method)
		request.Header.Set("X-Forwarded-Uri", uri)
	}
	return i.send(request)
}

// Peek calls POST /check for a key without charging it.
func (i *Instance) Peek(tb testing.TB, key string) *CheckResponse {
	tb.Helper()
	answer, err := i.TryPost(tb.Context(), "/check", wire.Check{Key: key, Peek: true})
	require.NoError(tb, err)
	return answer
}

// AwaitKey waits until a key has reached the instance's catalog. It charges nothing.
func (i *Instance) AwaitKey(tb testing.TB, key string) {
	tb.Helper()
	WaitFor(tb, "the key to arrive", http.StatusOK, func() int { return i.Peek(tb, key).Code })
}

// TryPost posts a JSON body to /check or a path under it. Unlike a GET, the request is not retried
// when its connection breaks.
func (i *Instance) TryPost(ctx context.Context, path string, body any) (*CheckResponse, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, i.URL+path, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+AdminToken)
	return i.send(request)
}

func (i *Instance) send(request *http.Request) (*CheckResponse, error) {
	response, err := i.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := &CheckResponse{Header: response.Header, Code: response.StatusCode}
	return answer, json.NewDecoder(response.Body).Decode(answer)
}
