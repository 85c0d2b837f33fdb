package release_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const asAdmin = "Authorization: Bearer " + harness.AdminToken

// client sends requests as text. Unlike the harness, it does not use this build's types, so it
// still speaks the released protocol if those types change.
type client struct {
	t    *testing.T
	url  string
	http *http.Client
}

type response struct {
	status int
	header http.Header
	body   []byte
	// path is the final path, after any redirects.
	path string
}

// newClient returns a client that keeps cookies and follows redirects.
func newClient(t *testing.T, instance *harness.Instance) client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return client{t, instance.URL, &http.Client{Jar: jar, Timeout: harness.HangTimeout, Transport: &http.Transport{DisableKeepAlives: true}}}
}

// send sends a request such as "GET /check", with headers such as "X-API-Key: secret".
func (c client) send(route, body string, headers ...string) response {
	c.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	answer, err := c.http.Do(request)
	require.NoError(c.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	require.NoError(c.t, err)
	return response{answer.StatusCode, answer.Header, text, answer.Request.URL.Path}
}

// check posts a body to /check or a path below it.
func (c client) check(path, body string) response {
	c.t.Helper()
	return c.send("POST "+path, body, asAdmin)
}

// admin makes a call below /api/v1 that must succeed.
func (c client) admin(route, body string) response {
	c.t.Helper()
	answer := c.send(strings.Replace(route, " ", " /api/v1", 1), body, asAdmin, "Content-Type: application/json")
	require.Less(c.t, answer.status, http.StatusMultipleChoices, "%s: %s", route, answer.body)
	return answer
}

// field returns a string field of a JSON response, and fails the test if the field is missing.
func (c client) field(answer response, name string) string {
	c.t.Helper()
	text, _ := harness.Decode[map[string]any](c.t, answer.body)[name].(string)
	require.NotEmpty(c.t, text, "no %s in %s", name, answer.body)
	return text
}

// follow submits the form behind the single-use link in a response, which signs the client in.
func (c client) follow(answer response, form string) {
	c.t.Helper()
	link, err := url.Parse(c.field(answer, "url"))
	require.NoError(c.t, err)
	landing := c.send("POST "+link.Path, form, "Content-Type: application/x-www-form-urlencoded")
	require.Equal(c.t, http.StatusOK, landing.status, "%s", landing.body)
	require.Contains(c.t, []string{"/console", "/portal"}, landing.path)
}
