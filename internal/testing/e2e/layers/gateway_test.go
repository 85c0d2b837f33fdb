package layers_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/websocket"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

var nginx = gateway{
	name: "nginx",
	main: `daemon off; master_process off; pid nginx.pid; events {}
		http {
			access_log off; client_body_temp_path temp; proxy_temp_path temp;
			fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			include quotaline.conf;
		}`,
	command: []string{"nginx", "-p", ".", "-c", "main", "-e", "stderr"},
	listen:  "listen %d", listenAt: "listen %s",
	balancerLines:  []string{"set_real_ip_from 10.0.0.0/24;", "real_ip_header", "real_ip_recursive"},
	cookieBytes:    7 << 10,
	statusWhenDown: http.StatusServiceUnavailable, headersWhenAllowed: true,
	firstReleasePassesForgedID: true,
}

func TestNginx(t *testing.T) { testGateway(t, nginx) }

func TestCaddy(t *testing.T) {
	testGateway(t, gateway{
		name:    "caddy",
		main:    "{\n admin off\n default_bind 127.0.0.1\n}\nimport Caddyfile\n",
		command: []string{"caddy", "run", "--adapter", "caddyfile", "--config", "main"},
		listen:  "\n:%d", listenAt: "\nhttp://%s",
		balancerLines:  []string{"trusted_proxies 10.0.0.0/24"},
		cookieBytes:    100 << 10,
		statusWhenDown: http.StatusBadGateway, headersWhenAllowed: true,
	})
}

const (
	withKey      = "X-API-Key: " + secret
	forgedID     = "X-Quotaline-External-Id: forged"
	gatewayPlans = `
  - name: basic
    rules:
      - {name: links, limit: 1, window: 1h, algorithm: sliding_log, routes: ["POST /links", "POST /links.{format}"]}
      - {name: sockets, limit: 1, window: 1h, algorithm: sliding_log, routes: [/socket]}
      - {name: paced, limit: 1, window: 300ms, algorithm: leaky_bucket, max_delay: 5s, routes: [/paced]}
      - {name: strict, limit: 9, window: 1h, routes: [/strict], on_failure: closed}
  - name: edge
    rules:
      - {name: flood, limit: 3, window: 1h, algorithm: sliding_log, per: ip, routes: [/page]}
`
)

var forgedHeaders = []string{
	"X-Quotaline-Account: forged", "X-Quotaline-Plan: forged", "X-Quotaline-Key: forged", "X-Quotaline-Status: 200",
	forgedID,
	"X-Forwarded-Method: GET", "X-Forwarded-Uri: /free",
	"Connection: X-Quotaline-Account, X-Quotaline-External-Id, X-Forwarded-Uri", // asks a proxy to drop them
}

func testGateway(t *testing.T, g gateway) {
	t.Parallel()
	t.Run("limits", func(t *testing.T) { testLimits(t, g) })
	t.Run("CORS", func(t *testing.T) { testCORS(t, g) })
	t.Run("browser", func(t *testing.T) { testBrowser(t, g) })
	t.Run("JWTs", func(t *testing.T) { testJWTs(t, g) })
	t.Run("access", func(t *testing.T) { testAccess(t, g) })
	t.Run("upgrade", func(t *testing.T) { testUpgrade(t, g) })
}

func testLimits(t *testing.T, g gateway) {
	d := deploy(t, g, writeConfig(t, gatewayPlans))

	t.Run("the upstream gets an allowed request whole, and learns whose it is", func(t *testing.T) {
		allowed := d.expect(t, http.StatusOK, "POST /links?cost=0", "a link", append(forgedHeaders, withKey)...)
		seen := d.takeRequests()
		require.Len(t, seen, 1)
		assert.Equal(t, []string{"POST /links?cost=0", "a link"}, []string{seen[0].route, seen[0].body})
		assert.Equal(t, "acme basic main", callerIn(seen[0].header))
		if g.headersWhenAllowed {
			assert.Equal(t, []string{"0"}, allowed.header.Values("X-RateLimit-Remaining"))
			assert.Equal(t, `"links";q=1;w=3600`, allowed.header.Get("RateLimit-Policy"))
		}
		assert.Empty(t, d.expect(t, http.StatusOK, "GET /free", "", withKey).header.Values("X-RateLimit-Limit"), "no rule matches")
		d.takeRequests()
	})

	t.Run("a refusal is a 429 with Retry-After", func(t *testing.T) {
		for _, route := range []string{"POST /links", "POST /%6cinks/?a.html", "POST /LINKS", "POST /links;jsessionid=1", "POST /a/..;/links.json"} {
			refused := d.expect(t, http.StatusTooManyRequests, route, "a link", append(forgedHeaders, "Authorization: Bearer "+secret)...)
			assert.Regexp(t, `^3\d\d\d$`, refused.header.Get("Retry-After"))
			assert.Equal(t, "links", refused.header.Get("X-RateLimit-Resource"))
			assert.Equal(t, "application/problem+json", refused.header.Get("Content-Type"))
			assert.Equal(t, "rate_limited", harness.Decode[struct{ Reason string }](t, []byte(refused.body)).Reason)
		}
		assert.Empty(t, d.takeRequests())
	})

	t.Run("a bad key is a 401", func(t *testing.T) {
		assert.Equal(t, "Bearer", d.expect(t, http.StatusUnauthorized, "GET /", "", forgedHeaders...).header.Get("WWW-Authenticate"))
		d.expect(t, http.StatusUnauthorized, "GET /", "", "X-API-Key: unknown")
		d.expect(t, http.StatusUnauthorized, "GET /", "", withKey, "X-API-Key: another")
		assert.Empty(t, d.takeRequests())
	})

	t.Run("a delay is waited out", func(t *testing.T) {
		began := time.Now()
		for range 3 {
			d.expect(t, http.StatusOK, "GET /paced", "", withKey)
		}
		assert.Greater(t, time.Since(began), 590*time.Millisecond, "the third is due two windows after the first")
		assert.Len(t, d.takeRequests(), 3)
	})

	t.Run("the edge counts the true address", func(t *testing.T) { testEdge(t, d) })

	t.Run("clients behind a load balancer count apart, and forge nothing", func(t *testing.T) { testBehindABalancer(t, d) })
	t.Run("a WebSocket is checked, and then passes", func(t *testing.T) { testWebSocket(t, d) })
	t.Run("a large upload passes whole, or is refused", func(t *testing.T) { testUpload(t, d) })

	t.Run("large cookies pass", func(t *testing.T) {
		d.expect(t, http.StatusOK, "GET /", "", withKey, "Cookie: a="+strings.Repeat("a", g.cookieBytes))
		seen := d.takeRequests()
		require.Len(t, seen, 1)
		assert.Len(t, seen[0].header.Get("Cookie"), len("a=")+g.cookieBytes)
	})

	t.Run("an outage is a 503, or the gateway's own error", func(t *testing.T) {
		d.stores.Redis.Stop()
		assert.Equal(t, "1", d.expect(t, http.StatusServiceUnavailable, "GET /strict", "", withKey).header.Get("Retry-After"))
		d.quotaline.Kill()
		d.expect(t, g.statusWhenDown, "GET /", "", withKey)
		assert.Empty(t, d.takeRequests())
	})
}

func testEdge(t *testing.T, d *deployment) {
	getPage := func(from string, headers ...string) int {
		r, err := send(t.Context(), from, "GET "+d.edge+"/page", "", headers...)
		require.NoError(t, err)
		return r.status
	}
	var statuses []int
	for forgedHost := range 5 {
		statuses = append(statuses, getPage("127.0.0.1", append(forgedHeaders, fmt.Sprint("X-Forwarded-For: 203.0.113.", forgedHost))...))
	}
	assert.Equal(t, []int{200, 200, 200, 429, 429}, statuses)
	seen := d.takeRequests()
	require.Len(t, seen, 3)
	assert.Equal(t, " edge ", callerIn(seen[0].header))

	if runtime.GOOS == "linux" { // where all of 127.0.0.0/8 is loopback
		assert.Equal(t, http.StatusOK, getPage("127.0.0.2"))
		d.takeRequests()
	}
}

func testWebSocket(t *testing.T, d *deployment) {
	config, err := websocket.NewConfig("ws://"+d.api+"/socket", "http://"+d.api)
	require.NoError(t, err)
	config.Header = http.Header{"X-Api-Key": {secret}, "X-Quotaline-Account": {"forged"}}
	conn, err := config.DialContext(t.Context())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(harness.HangTimeout)))

	var echo string
	require.NoError(t, websocket.Message.Send(conn, "hello"))
	require.NoError(t, websocket.Message.Receive(conn, &echo))
	assert.Equal(t, "hello", echo)

	second, err := send(t.Context(), "127.0.0.1", "GET "+d.api+"/socket", "", withKey, "Connection: Upgrade", "Upgrade: websocket")
	require.NoError(t, err)
	assert.Equal(t, http.StatusTooManyRequests, second.status)

	// After an upgrade to HTTP/2, the gateway would pass further requests unchecked.
	_, err = send(t.Context(), "127.0.0.1", "GET "+d.api+"/", "", withKey, "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AA")
	require.NoError(t, err)

	seen := d.takeRequests()
	require.Len(t, seen, 2)
	assert.Equal(t, "acme basic main", callerIn(seen[0].header))
	assert.False(t, seen[1].header.Get("Upgrade") == "h2c" && seen[1].header.Get("HTTP2-Settings") != "", "the upstream may switch to HTTP/2")
}

// testUpload expects that the limit on POST /links is already used up.
func testUpload(t *testing.T, d *deployment) {
	// Only nginx limits a body by default, to 1 MB.
	api := d.api
	if d.gateway.name == nginx.name {
		api = d.startGateway(t, "location / {", "location / { client_max_body_size 50m;").api
	}
	upload := strings.Repeat("x", 2<<20)
	allowed, err := send(t.Context(), "127.0.0.1", "POST "+api+"/upload", upload, withKey)
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, allowed.status)

	// The client waits to be asked for the body, since a refusal may close the connection under it.
	refused, err := send(t.Context(), "127.0.0.1", "POST "+api+"/links", upload, withKey, "Expect: 100-continue")
	require.NoError(t, err)
	assert.Equal(t, http.StatusTooManyRequests, refused.status)

	seen := d.takeRequests()
	require.Len(t, seen, 1)
	assert.Equal(t, len(upload), len(seen[0].body)) //nolint:testifylint // Len would print the body
}

// externalIDIn joins all values, so that a forged one beside the true one shows.
func externalIDIn(header http.Header) string {
	return strings.Join(header.Values("X-Quotaline-External-Id"), ",")
}

func callerIn(header http.Header) string {
	var names []string
	for _, name := range []string{"Account", "Plan", "Key"} {
		names = append(names, strings.Join(header.Values("X-Quotaline-"+name), ","))
	}
	return strings.Join(names, " ")
}
