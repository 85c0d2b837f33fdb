//go:build compat

package layers_test

import (
	"net/http"
	"testing"
)

func TestTraefik(t *testing.T) {
	testGateway(t, gateway{
		name:    "traefik",
		command: []string{"traefik", "--configFile=traefik.yaml"},
		listen:  `":%d"`, listenAt: `"%s"`,
		balancerLines:  []string{"forwardedHeaders: {trustedIPs: [10.0.0.0/24]}"},
		cookieBytes:    100 << 10,
		statusWhenDown: http.StatusInternalServerError,
		corsEdits:      []string{"check-key]", "check-key, cors]"},

		firstReleasePassesForgedID: true,
	})
}

func TestSimulatingWhatTraefikLogs(t *testing.T) {
	testSimulating(t, `{global: {checkNewVersion: false}, entryPoints: {web: {address: "%s"}}, accessLog: {format: json, filePath: access.log}}`,
		"traefik.yaml", "traefik", "--configFile=traefik.yaml")
}
