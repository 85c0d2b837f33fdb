package check_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

// fetchCase is a request for Node to send, with the expected status and a part of the expected body.
type fetchCase struct {
	route, body string
	status      int
	contains    string
}

func fetchWithNode(t *testing.T, q *apptest.Instance, cases []fetchCase) {
	t.Helper()
	type request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
		Body    string            `json:"body,omitempty"`
	}
	var requests []request
	for _, c := range cases {
		method, path, _ := strings.Cut(c.route, " ")
		requests = append(requests, request{checkURL(q) + path, method, map[string]string{"X-API-Key": firstKey, "Authorization": "Bearer " + apptest.Token}, c.body})
	}
	input, err := json.Marshal(requests)
	require.NoError(t, err)
	var stderr strings.Builder
	node := exec.CommandContext(t.Context(), "node", "testdata/fetch.mjs")
	node.Stdin, node.Stderr = bytes.NewReader(input), &stderr
	output, err := node.Output()
	require.NoError(t, err, stderr.String())

	var answers []rawAnswer
	require.NoError(t, json.Unmarshal(output, &answers))
	require.Len(t, answers, len(cases))
	for i, c := range cases {
		assert.Equal(t, c.status, answers[i].Status, c.route)
		assert.Contains(t, answers[i].Body, c.contains, c.route)
	}
}

func TestNodeReadsEveryKindOfAnswer(t *testing.T) {
	q := start(t, "name: hour, limit: 10, window: 1h", "name: pay, limit: 1, window: 1h, routes: [/pay], on_failure: closed")
	q.Apply("accounts: [{name: late, plan: basic, suspended: true}]")
	held := reservationBody(reserve(q, with(`"reserve": true`)))

	fetchWithNode(t, q, []fetchCase{
		{"GET /check", "", 200, `"allowed":true`},
		{"HEAD /check", "", 200, ""},
		{"GET /check/nginx", "", 200, `"allowed":true`},
		{"PUT /check/envoy/links", "a body", 200, `"allowed":true`},
		{"POST /check", with(`"reserve": true`), 200, `"reservation"`},
		{"POST /check/extend", held, 200, `"ttl_ms"`},
		{"POST /check/settle", held, 200, `"allowed":true`},
		{"POST /check/extend", held, 410, "reservation_expired"},
		{"POST /check/batch", batchOf(byFirstKey, bySecondKey, "7"), 200, "]}\n"},
		{"POST /check/batch", batchOf(slices.Repeat([]string{byFirstKey}, wire.MaxBatchChecks)...), 200, "]}\n"},
		{"POST /check", byFirstKey, 429, "rate_limited"},
		{"GET /check/nginx", "", 403, "rate_limited"},
		{"POST /check", with(`"cost": 11`), 429, "cost_exceeds_limit"},
		{"POST /check", `{"key": "unknown"}`, 401, "key_invalid"},
		{"POST /check", `{"account": "late"}`, 403, "account_suspended"},
		{"POST /check", "{", 400, "not valid JSON"},
		{"GET /check/other", "", 404, "checks go to"},
		{"DELETE /check", "", 405, "takes GET, HEAD, POST"},
		{"POST /check", strings.Repeat(" ", wire.MaxCheckBytes+1), 413, "larger than 64 KiB"},
		{"POST /check/batch", strings.Repeat(" ", wire.MaxBatchBytes+1), 413, "larger than 1.0 MiB"},
		{"GET /healthz", "", 200, "ok"},
		{"GET /readyz", "", 200, `"ready":true`},
	})
	q.Redis.Stop()
	fetchWithNode(t, q, []fetchCase{
		{"POST /check", bySecondKey, 200, `"degraded":true`},
		{"POST /check", `{"key": "` + secondKey + `", "route": "GET /pay"}`, 503, "store_unavailable"},
	})
}
