package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// endpointsBody returns settings with numbered patterns.
func endpointsBody(t *testing.T, count int, prefix string) string {
	t.Helper()
	patterns := make([]string, count)
	for i := range patterns {
		patterns[i] = fmt.Sprintf("GET %s/%d", prefix, i)
	}
	body, err := json.Marshal(model.SettingsChange{Endpoints: model.Present(patterns)})
	require.NoError(t, err)
	return string(body)
}

func TestEndpointsAreNormalizedAndExportedOneALine(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	export := func() string { return q.API("GET /config", "").Expect(http.StatusOK).Body }
	defaults := export()
	assert.Contains(t, q.API("GET /settings", "").Body, `"endpoints":[]`)

	q.API("PATCH /settings", `{"endpoints": [" get\t /Users/{id} ", "* /files/*", "GET /Users/{id}"]}`).Expect(http.StatusOK)
	q.API("PATCH /settings", `{"refusal_minutes": 5}`).Expect(http.StatusOK)
	assert.Equal(t, "settings:\n  endpoints:\n    - GET /Users/{id}\n    - /files/*\n"+defaults, export())

	assert.Contains(t, q.API("PATCH /settings", `{"endpoints": null}`).Expect(http.StatusOK).Body, `"endpoints":[]`)
	assert.Equal(t, defaults, export())
}

func TestTheAuditLogSummarizesAChangeOfEndpoints(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "settings: {endpoints: [/a, /b, /c]}")
	q.Apply("settings: {endpoints: [/c, /d, /a, /e]}")
	assert.Equal(t, []model.FieldChange{
		{Field: "patterns", From: "3", To: "4"},
		{Field: "added", To: "/d"},
		{Field: "added", To: "/e"},
		{Field: "removed", From: "/b"},
		{Field: "order", From: "/a before /c", To: "/c before /a"},
	}, latestAuditEntry(q).Fields)

	q.Apply(`{"settings": ` + endpointsBody(t, model.MaxEndpoints, "/things") + `}`)
	entry := latestAuditEntry(q)
	assert.Equal(t, "endpoints", entry.Name)
	assert.Len(t, entry.Fields, 26)
	assert.Contains(t, entry.Fields, model.FieldChange{Field: "added", To: "1,980 more"})
	assert.Empty(t, changesOf(q.Apply(q.API("GET /config", "").Body)))
}

func TestBadEndpointsAreNamed(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	tooMany := endpointsBody(t, model.MaxEndpoints+1, "/things")
	for body, want := range map[string]string{
		`{"endpoints": ["/a", "/a", "users"]}`: `endpoints[2]: needs a path that starts with "/"`,
		`{"endpoints": ["/a?b=1"]}`:            "endpoints[0]: cannot have a query",
		`{"endpoints": ["/a\u0000"]}`:          "endpoints[0]: cannot contain control characters",
		tooMany:                                "endpoints: expected array length <= 2000",

		endpointsBody(t, 300, strings.Repeat("/long", 200)): "endpoints: the patterns must be at most 240 KiB in total",
	} {
		assert.Contains(t, q.API("PATCH /settings", body).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}
	for file, want := range map[string]string{
		"settings:\n  endpoints:\n    - /a\n    - FETCH /b": "line 4: settings.endpoints[1]: must start with one HTTP method",
		`{"settings": ` + tooMany + `}`:                     "line 1: settings.endpoints: at most 2,000 items are allowed",
	} {
		assert.Contains(t, q.API("POST /config/apply", file).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}
}
