package release_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/e2e/rig"
)

// testOneHistory has both builds write, and then read, refusals and a shadow rule's figures.
func testOneHistory(t *testing.T, first, second *rig.Instance) {
	t.Helper()
	a := newAccount(t, "{name: monthly, limit: 6, window: month}, {name: tried, limit: 1, window: month, mode: shadow}", first, second)
	instances := []*rig.Instance{first, second}
	for i := range 8 {
		instances[i%2].Check(t, a.secret)
	}
	a.awaitUsage(t, rig.Tally{Allowed: 6, Refused: 2, Cost: 6}, instances...)
	for _, instance := range instances {
		read := func(path string) string {
			status, body := instance.Call(t, http.MethodGet, "/api/v1"+fmt.Sprintf(path, a.name), "")
			assert.Equal(t, http.StatusOK, status)
			return string(body)
		}
		assert.Contains(t, read("/plans/%s/shadow-refusals"), `"allowed":6,"would_refuse":5`)
		assert.Contains(t, read("/accounts/%s/shadow-refusals"), `"allowed":6,"would_refuse":5,"step_seconds"`)
		assert.Len(t, rig.Decode[struct {
			Refusals []struct{} `json:"latest_refusals"`
		}](t, []byte(read("/accounts/%s/usage"))).Refusals, 2)
	}
}
