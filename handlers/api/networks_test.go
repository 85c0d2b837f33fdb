package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func listedNetworks(q *apptest.Instance, query string) (cidrs []string) {
	for _, network := range apptest.Decode[report.List[model.Network]](q.API("GET /networks"+query, "").Expect(http.StatusOK)).Items {
		cidrs = append(cidrs, network.CIDR.String())
	}
	return cidrs
}

func TestNetworksAreCreatedFoundAndDeleted(t *testing.T) {
	q := start(t)
	created := q.API("POST /networks", `{"cidr": " 192.0.2.9/24", "action": "Block", "expires_at": "2026-03-11", "note": "A Scraper"}`)
	assert.JSONEq(t, `{"id": 1, "cidr": "192.0.2.0/24", "action": "block", "expires_at": "2026-03-11T00:00:00Z", "note": "A Scraper",
		"created_at": "2026-03-10T12:00:00Z"}`, created.Expect(http.StatusCreated).Body)
	assert.Equal(t, "blocked the network", latestAuditEntry(q).Summary)
	q.API("POST /networks", `{"cidr": "2001:db8::1", "action": "exempt"}`).Expect(http.StatusCreated)
	assert.Equal(t, "exempted the network", latestAuditEntry(q).Summary)

	assert.Equal(t, []string{"2001:db8::1/128", "192.0.2.0/24"}, listedNetworks(q, ""))
	for _, search := range []string{"192.0.2.200", "192.0.0.0/8", "192.0", "scraper", "block"} {
		assert.Equal(t, []string{"192.0.2.0/24"}, listedNetworks(q, "?search="+search), search)
	}
	assert.Contains(t, q.API("POST /networks", `{"cidr": "192.0.2.0/24", "action": "exempt"}`).Expect(http.StatusConflict).Detail(), "already listed")
	for body, want := range map[string]string{
		`{"cidr": "example.com", "action": "block"}`:                          "cidr: must be an address",
		`{"cidr": "10.0.0.1", "action": "allow"}`:                             "action: must be block or exempt",
		`{"cidr": "10.0.0.1", "action": "block", "expires_at": "2026-01-01"}`: "expires_at: must be in the future",
	} {
		assert.Contains(t, q.API("POST /networks", body).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}

	q.API("DELETE /networks/1", "").Expect(http.StatusNoContent)
	q.API("DELETE /networks/1", "").Expect(http.StatusNotFound)
	assert.Equal(t, []string{"2001:db8::1/128"}, listedNetworks(q, ""))
}

func TestNetworksInAConfigFile(t *testing.T) {
	q := start(t)
	assert.NotContains(t, q.API("GET /config", "").Body, "networks")
	const file = `networks:
  - {cidr: 192.0.2.0/24, action: block, expires_at: "2026-03-11T00:00:00Z", note: 'Seen: twice'}
  - {cidr: '2001:db8::/32', action: exempt}
`
	assert.Len(t, changesOf(q.Apply(file+"  - {cidr: '2001:DB8::/32', action: exempt}")), 2)
	exported := q.API("GET /config", "").Body
	assert.Contains(t, exported, "- {cidr: 192.0.2.0/24, action: block, ")
	assert.Empty(t, changesOf(q.Apply(exported)))

	for text, want := range map[string]string{
		file + "  - {cidr: 192.0.2.1/24, action: exempt}": "line 4: networks[2].cidr: 192.0.2.0/24 is listed twice",
		file + "  - {cidr: 192.0.2, action: block}":       "line 4: networks[2].cidr: must be an address",
		file + "  - {cidr: 192.0.2.1}":                    "line 4: networks[2].action: is required",
	} {
		assert.Contains(t, q.API("POST /config/apply", text).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}

	q.API("POST /networks", `{"cidr": "203.0.113.7", "action": "block"}`).Expect(http.StatusCreated)
	q.API("POST /config/apply?prune=true", "settings: {}").Expect(http.StatusOK)
	q.API("POST /config/apply?prune=true&dry_run=true", "networks: []").Expect(http.StatusOK)
	assert.Len(t, listedNetworks(q, ""), 3)
	q.Apply("networks: [{cidr: 203.0.113.7, action: block, expires_at: 2020-01-01}]")
	assert.Len(t, listedNetworks(q, ""), 2, "an expiry in the past lifts a block")
	q.API("POST /networks", `{"cidr": "203.0.113.7", "action": "block"}`).Expect(http.StatusCreated)
	q.API("POST /config/apply?prune=true", file).Expect(http.StatusOK)
	assert.Len(t, listedNetworks(q, ""), 2)

	q.Clock.Advance(12 * time.Hour)
	assert.Empty(t, changesOf(q.Apply(file)), "an expired entry leaves the file valid")
	assert.Equal(t, []string{"2001:db8::/32"}, listedNetworks(q, ""))
	q.Peer() // Each instance deletes what has expired when it starts.
	apptest.Eventually(t, "the expired entry is deleted", func() bool {
		return testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT count(*) FROM networks")[0] == 1
	})
}

func TestTheListOfNetworksIsBounded(t *testing.T) {
	q := start(t)
	testenv.Execute(t, q.Config.DatabaseURL, fmt.Sprintf(`
		INSERT INTO networks (cidr, action, note, created_at, revision)
		SELECT '10.0.0.0'::inet + n, 'block', '', now(), 0 FROM generate_series(1, %d) n`, model.MaxNetworks-1))
	q.API("POST /networks", `{"cidr": "192.0.2.1", "action": "block"}`).Expect(http.StatusCreated)
	refused := q.API("POST /networks", `{"cidr": "192.0.2.2", "action": "block"}`).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Detail(), "at most 100,000 networks")
	assert.Empty(t, listedNetworks(q, "?search=192.0.2.2"))
}

func TestAccessFieldsAreCleanedOrRefusedWithTheirCause(t *testing.T) {
	q := start(t)
	const key = "PATCH /accounts/acme/keys/production"
	cleaned := q.API(key, `{"routes": ["get  /a", "GET /a"], "networks": ["192.0.2.1"], "origins": ["HTTP://Localhost:80/", "capacitor://localhost"]}`)
	assert.Contains(t, cleaned.Expect(http.StatusOK).Body, `"routes":["GET /a"],"networks":["192.0.2.1/32"],"origins":["http://localhost","capacitor://localhost"]`)
	assert.Equal(t, "changed the restrictions of the key", latestAuditEntry(q).Summary)

	for _, c := range []struct{ route, body, want string }{
		{key, `{"routes": ["links"]}`, `routes[0]: needs a path`},
		{key, `{"networks": ["::1", "office"]}`, `networks[1]: must be an address`},
		{key, `{"origins": ["example.com"]}`, `origins[0]: must be a scheme and a host`},
		{key, `{"origins": ["https://example.com/app"]}`, `names no path`},
		{key, `{"origins": ["https://app.*.com"]}`, `only for the subdomains`},
		{key, `{"origins": ["https://müller.example"]}`, `in ASCII`},
		{key, `{"routes": ["/a"` + strings.Repeat(`, "/a"`, 100) + `]}`, `routes: at most 100`},
		{"PATCH /settings", `{"cors_origins": ["null"]}`, `cors_origins[0]: must be a scheme and a host`},
		{"PATCH /settings", `{"key_sources": ["cookie:key"]}`, `key_sources[0]: must be "query:" or "header:"`},
		{"PATCH /settings", `{"key_sources": ["header:Authorization"]}`, `has another use`},
	} {
		assert.Contains(t, q.API(c.route, c.body).Expect(http.StatusUnprocessableEntity).Detail(), c.want)
	}
}

func TestKeysShowTheirLastUse(t *testing.T) {
	q := start(t)
	lastUse := func() time.Time {
		q.API("GET /usage", "").Expect(http.StatusOK) // stores the latest usage
		key := apptest.Decode[report.Key](q.API("GET /accounts/acme/keys/production", ""))
		listed := apptest.Decode[report.List[report.KeySummary]](q.API("GET /keys?search=acme/production", "")).Items
		require.Len(t, listed, 1)
		assert.Equal(t, key.LastUsedAt, listed[0].LastUsedAt)
		return key.LastUsedAt
	}
	assert.Zero(t, lastUse())
	q.Clock.Set("2026-03-10T12:34:56Z")
	q.Check(byProduction).Expect(http.StatusOK)
	assert.Equal(t, testenv.Time("2026-03-10T12:34:00Z"), lastUse())

	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM usage_minutes")
	assert.Equal(t, testenv.Time("2026-03-10T12:00:00Z"), lastUse())
	testenv.Execute(t, q.Config.DatabaseURL, "DELETE FROM usage_hours")
	assert.WithinDuration(t, q.Clock.Now(), lastUse(), 24*time.Hour)
}
