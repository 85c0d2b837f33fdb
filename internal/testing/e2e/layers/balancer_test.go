package layers_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// balancerAddress is where the load balancer's connections come from.
const balancerAddress = "127.0.0.100"

// startBalancer puts nginx in front of a gateway. Like most load balancers, it
// appends to X-Forwarded-For and passes the client's other headers on.
func (d *deployment) startBalancer(t *testing.T, behind listeners) listeners {
	t.Helper()
	front := listeners{api: testenv.FreeAddress(t), edge: testenv.FreeAddress(t)}
	startNginx(t, testenv.Folder(t), fmt.Sprintf(`
		proxy_bind %s;
		proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
		server { listen %s; location / { proxy_pass http://%s; } }
		server { listen %s; location / { proxy_pass http://%s; } }`,
		balancerAddress, front.api, behind.api, front.edge, behind.edge))
	d.await(t, front)
	return front
}

// testBehindABalancer expects that the limit on POST /links is already used up.
func testBehindABalancer(t *testing.T, d *deployment) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	var edits []string
	for _, line := range d.gateway.balancerLines {
		edits = append(edits, "# "+line, strings.ReplaceAll(line, "10.0.0.0/24", balancerAddress+"/32"))
	}
	direct := d.startGateway(t, edits...)
	balanced := d.startBalancer(t, direct)

	for client, edge := range map[string]string{"127.0.0.11": balanced.edge, "127.0.0.12": balanced.edge, "127.0.0.13": direct.edge} {
		var statuses []int
		for forgedHost := range 4 {
			r, err := send(t.Context(), client, "GET "+edge+"/page", "", append(forgedHeaders, fmt.Sprint("X-Forwarded-For: 203.0.113.", forgedHost))...)
			require.NoError(t, err)
			statuses = append(statuses, r.status)
		}
		assert.Equal(t, []int{200, 200, 200, 429}, statuses, client)
	}
	assert.Len(t, d.takeRequests(), 9)

	for _, forgery := range []string{"X-Forwarded-Method: GET", "X-Forwarded-Uri: /free"} {
		r, err := send(t.Context(), "127.0.0.11", "POST "+balanced.api+"/links", "", withKey, forgery)
		require.NoError(t, err)
		assert.Equal(t, http.StatusTooManyRequests, r.status, forgery)
	}
	assert.Empty(t, d.takeRequests())
}
