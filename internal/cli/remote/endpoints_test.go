package remote_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/openapi"
	"github.com/quotaline/quotaline/internal/cli/remote"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func importTo(t *testing.T, serverURL string, options remote.ImportOptions, patterns ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	err := remote.Server{URL: serverURL, Token: apptest.Token}.ImportEndpoints(t.Context(), patterns, options, &out)
	return out.String(), err
}

func storedEndpoints(q *apptest.Instance) []string {
	return apptest.Decode[model.Settings](q.API("GET /settings", "").Expect(http.StatusOK)).Endpoints
}

func TestImportAddsUnlessAskedToReplace(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "settings: {endpoints: [/mine, 'GET /users/{name}']}")
	run := func(options remote.ImportOptions) string {
		out, err := importTo(t, q.URL, options, "GET /users/{id}", "GET /users/me")
		require.NoError(t, err)
		return out
	}
	const changes = "update settings endpoints\n    patterns: 2 -> 3\n    added: (none) -> GET /users/me\n"

	assert.Equal(t, changes+"Dry run: nothing was changed (1 to change).\n", run(remote.ImportOptions{DryRun: true}))
	assert.Equal(t, changes+"Applied (1 changed).\n", run(remote.ImportOptions{}))
	assert.Equal(t, []string{"/mine", "GET /users/me", "GET /users/{name}"}, storedEndpoints(q))
	assert.Equal(t, "No changes.\n", run(remote.ImportOptions{}))

	assert.Contains(t, run(remote.ImportOptions{Replace: true}), "removed: /mine -> (none)")
	assert.Equal(t, []string{"GET /users/me", "GET /users/{id}"}, storedEndpoints(q))
	assert.Equal(t, "No changes.\n", run(remote.ImportOptions{Replace: true}))

	many := make([]string, model.MaxEndpoints)
	for i := range many {
		many[i] = fmt.Sprintf("/things%d", i)
	}
	_, err := importTo(t, q.URL, remote.ImportOptions{DryRun: true}, many...)
	assert.EqualError(t, err, "endpoints: at most 2,000 patterns are allowed, and this list has 2,002")
}

func TestImportKeepsAConcurrentChange(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	target, err := url.Parse(q.URL)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(*http.Response) error {
		q.Apply("settings: {endpoints: [/theirs]}")
		return nil
	}
	server := httptest.NewServer(proxy)
	defer server.Close()

	_, err = importTo(t, server.URL, remote.ImportOptions{}, "/mine")
	require.ErrorContains(t, err, "changed after your last read")
	assert.Equal(t, []string{"/theirs"}, storedEndpoints(q))
}

func TestTheAdminAPIsOwnDocumentsImportAlike(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	for i, name := range []string{"openapi.json", "openapi.yaml", "openapi-3.0.json", "openapi-3.0.yaml"} {
		found, err := openapi.Read(strings.NewReader(q.API("GET /"+name, "").Expect(http.StatusOK).Body), openapi.Options{})
		require.NoError(t, err, name)
		assert.Empty(t, found.Warnings, name)
		out, err := importTo(t, q.URL, remote.ImportOptions{}, found.Patterns...)
		require.NoError(t, err, name)
		assert.Equal(t, i > 0, out == "No changes.\n", name)
	}
	assert.Subset(t, storedEndpoints(q), []string{"GET /api/v1/plans/{plan}", "POST /check"})
}
