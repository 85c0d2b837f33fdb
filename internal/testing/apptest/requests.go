package apptest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/wire"
)

// Response is an HTTP response whose body has been read.
type Response struct {
	Status int
	Header http.Header
	Body   string

	tb testing.TB
}

// Do sends a request such as "GET /check", with headers such as "X-API-Key: k".
// It follows no redirect.
func (i *Instance) Do(route, body string, headers ...string) Response {
	i.tb.Helper()
	method, path, _ := strings.Cut(route, " ")
	base := i.URL
	if i.CheckPortURL != "" && (strings.HasPrefix(path, "/check") || path == "/healthz" || path == "/readyz") {
		base = i.CheckPortURL
	}
	request, err := http.NewRequestWithContext(i.tb.Context(), method, base+path, strings.NewReader(body))
	require.NoError(i.tb, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(i.tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(i.tb, err)
	return Response{Status: response.StatusCode, Header: response.Header, Body: string(text), tb: i.tb}
}

// API calls a route below /api/v1 as an admin.
func (i *Instance) API(route, body string, headers ...string) Response {
	i.tb.Helper()
	return i.Do(strings.Replace(route, " ", " /api/v1", 1), body, append(headers, "Authorization: Bearer "+Token)...)
}

// Apply applies a config file, which must be accepted.
func (i *Instance) Apply(configFile string) Response {
	i.tb.Helper()
	return i.API("POST /config/apply", configFile).Expect(http.StatusOK)
}

// Check sends a body to POST /check.
func (i *Instance) Check(body string) Response {
	i.tb.Helper()
	return i.Do("POST /check", body, "Authorization: Bearer "+Token)
}

// Passes sends a check the given number of times, and returns how often it was allowed.
// Every other answer must be a 429.
func (i *Instance) Passes(times int, body string) (allowed int) {
	i.tb.Helper()
	for range times {
		response := i.Check(body)
		if response.Status == http.StatusOK {
			allowed++
		} else {
			response.Expect(http.StatusTooManyRequests)
		}
		require.False(i.tb, response.Answer().Degraded)
	}
	return allowed
}

// Expect fails the test on any other status.
func (r Response) Expect(status int) Response {
	r.tb.Helper()
	require.Equal(r.tb, status, r.Status, r.Body)
	return r
}

// Answer decodes the answer to a check.
func (r Response) Answer() wire.Answer {
	r.tb.Helper()
	return Decode[wire.Answer](r)
}

// Secret returns the secret in a response that shows one.
func (r Response) Secret() string {
	r.tb.Helper()
	secret := Decode[struct{ Secret string }](r).Secret
	require.NotEmpty(r.tb, secret, r.Body)
	return secret
}

// Detail returns the detail of a problem document.
func (r Response) Detail() string {
	r.tb.Helper()
	require.Equal(r.tb, "application/problem+json", r.Header.Get("Content-Type"), r.Body)
	return Decode[struct{ Detail string }](r).Detail
}

// Decode decodes a JSON body.
func Decode[Body any](r Response) (body Body) {
	r.tb.Helper()
	require.NoError(r.tb, json.Unmarshal([]byte(r.Body), &body), r.Body)
	return body
}
