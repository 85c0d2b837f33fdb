package release_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// testSharedHistory has both builds write, and then read, refusals and a shadow rule's figures.
func testSharedHistory(t *testing.T, first, second *harness.Instance) {
	t.Helper()
	a := newAccount(t, "{name: monthly, limit: 6, window: month}, {name: tried, limit: 1, window: month, mode: shadow}", first, second)
	instances := []*harness.Instance{first, second}
	for i := range 8 {
		instances[i%2].Check(t, a.secret)
	}
	a.awaitUsage(t, harness.Totals{Allowed: 6, Refused: 2, Cost: 6}, instances...)
	for _, instance := range instances {
		read := func(path string) string {
			status, body := instance.Call(t, http.MethodGet, "/api/v1"+fmt.Sprintf(path, a.name), "")
			assert.Equal(t, http.StatusOK, status)
			return string(body)
		}
		assert.Contains(t, read("/plans/%s/shadow-refusals"), `"allowed":6,"would_refuse":5`)
		assert.Contains(t, read("/accounts/%s/shadow-refusals"), `"allowed":6,"would_refuse":5,"step_seconds"`)
		assert.Len(t, harness.Decode[struct {
			Refusals []struct{} `json:"latest_refusals"`
		}](t, []byte(read("/accounts/%s/usage"))).Refusals, 2)
	}
}

// testErasure has the release delete an account that has data in columns and tables newer than the
// release.
func testErasure(t *testing.T, stores harness.Stores, released, current *harness.Instance) {
	t.Helper()
	a := newAccount(t, "{name: tried, limit: 1, window: month, mode: shadow}", current, released)
	current.Check(t, a.secret)
	a.awaitUsage(t, harness.Totals{Allowed: 1, Cost: 1}, current)
	current.Admin(t, http.MethodPatch, "/accounts/"+a.name, `{"suspended": true}`)
	id := testenv.Query[int64](t, stores.DatabaseURL, "SELECT id FROM accounts WHERE name = '"+a.name+"'")[0]
	traces := func() []bool {
		return testenv.Query[bool](t, stores.DatabaseURL, fmt.Sprintf(`SELECT unnest(ARRAY[
			EXISTS (SELECT FROM shadow_tallies WHERE account_id = %[1]d),
			EXISTS (SELECT FROM audit WHERE account_id = %[1]d AND summary LIKE 'suspended%%')])`, id))
	}
	assert.Equal(t, []bool{true, true}, traces())
	released.Admin(t, http.MethodDelete, "/accounts/"+a.name, "")
	assert.Equal(t, []bool{false, false}, traces())
}
