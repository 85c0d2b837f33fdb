package rig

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

// Answer is the answer to a check, with its headers.
type Answer struct {
	wire.Answer
	Header http.Header `json:"-"`
	// Code is the status on the wire.
	Code int `json:"-"`
}

// Check calls GET /check with a key.
func (i *Instance) Check(tb testing.TB, key string) *Answer {
	tb.Helper()
	return i.CheckRoute(tb, key, "")
}

// CheckRoute calls GET /check as a gateway does for a route, such as "POST /links".
func (i *Instance) CheckRoute(tb testing.TB, key, route string) *Answer {
	tb.Helper()
	answer, err := i.TryCheck(tb.Context(), key, route)
	require.NoError(tb, err)
	return answer
}

// TryCheck is [Instance.CheckRoute] for other goroutines, and for a server that
// may be gone.
func (i *Instance) TryCheck(ctx context.Context, key, route string) (*Answer, error) {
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

// Peek asks POST /check what a key would be told, and charges nothing.
func (i *Instance) Peek(tb testing.TB, key string) *Answer {
	tb.Helper()
	answer, err := i.TryPost(tb.Context(), "/check", wire.Check{Key: key, Peek: true})
	require.NoError(tb, err)
	return answer
}

// AwaitKey waits until the instance has heard of a key, and spends nothing.
func (i *Instance) AwaitKey(tb testing.TB, key string) {
	tb.Helper()
	WaitFor(tb, "the key to arrive", http.StatusOK, func() int { return i.Peek(tb, key).Code })
}

// TryPost sends a body to /check or a path below it. Unlike a GET, it is not sent
// again when its connection breaks.
func (i *Instance) TryPost(ctx context.Context, path string, body any) (*Answer, error) {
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

func (i *Instance) send(request *http.Request) (*Answer, error) {
	response, err := i.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer := &Answer{Header: response.Header, Code: response.StatusCode}
	return answer, json.NewDecoder(response.Body).Decode(answer)
}
