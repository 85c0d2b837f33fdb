package api_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const outageConfig = `
plans: [{name: basic, rules: [{name: monthly, limit: 100, window: month}]}]
accounts: [{name: acme, plan: basic}]`

func TestCallsDoNotWaitForAFrozenPostgres(t *testing.T) {
	t.Parallel()
	direct := apptest.Start(t, outageConfig)
	database, err := url.Parse(direct.Config.DatabaseURL)
	require.NoError(t, err)
	const socket = ".s.PGSQL.5432"
	query := database.Query()
	proxy := testenv.StartProxy(t, socket, filepath.Join(query.Get("host"), socket))
	query.Set("host", filepath.Dir(proxy.Socket))
	database.RawQuery = query.Encode()
	q := direct.Peer(func(i *apptest.Instance) { i.Config.DatabaseURL = database.String() })

	var calling sync.WaitGroup
	call := func(route, body string) {
		calling.Go(func() {
			response := q.API(route, body)
			assert.Equal(t, http.StatusServiceUnavailable, response.Status, route)
			assert.Regexp(t, "the database cannot be reached|took too long", response.Body, route)
		})
	}
	proxy.Silence(true)
	defer proxy.Silence(false)
	q.Check(`{"account": "acme"}`).Expect(http.StatusOK) // the export must store this first
	for range 3 {
		call("GET /billing", "")
	}
	call("PATCH /accounts/acme", `{"suspended": true}`)
	call("GET /config", "")
	call("PUT /accounts/acme/counters/monthly", `{"used": 1}`)
	calling.Wait()
}

func TestAnUnexpectedErrorSaysWhatFailedAndLogsTheDetails(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, outageConfig)
	admin, database := q.SignIn("admin"), q.Config.DatabaseURL
	expect := func(status int, message, logged string, responses ...apptest.Response) {
		t.Helper()
		for _, response := range responses {
			assert.Contains(t, strings.ToLower(response.Expect(status).Text()), message)
			assert.NotContains(t, response.Body, logged)
		}
		assert.Contains(t, q.Log.String(), logged)
	}

	for code, message := range map[string]string{
		"disk_full": "disk is full", "read_only_sql_transaction": "the database is read-only", "division_by_zero": "the database rejected a query",
	} {
		testenv.Execute(t, database,
			"CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'inner "+code+"' USING ERRCODE = '"+code+"'; END $$",
			"CREATE OR REPLACE TRIGGER fail BEFORE INSERT ON audit EXECUTE FUNCTION fail()")
		expect(http.StatusServiceUnavailable, message, "inner "+code,
			admin.Post("/console/accounts/acme/suspend"), q.API("PATCH /accounts/acme", `{"suspended": true}`))
	}
	testenv.Execute(t, database, "DROP TRIGGER fail ON audit", `UPDATE audit SET fields = '7'`)
	expect(http.StatusInternalServerError, "an internal error", "cannot unmarshal", admin.Get("/console/audit"), q.API("GET /audit", ""))

	q.Redis.Stop()
	expect(http.StatusServiceUnavailable, "the counters cannot be reached", "redis.sock",
		q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 1}`), q.API("PUT /accounts/acme/counters/monthly", `{"used": 1}`))
}
