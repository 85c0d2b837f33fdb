package accesslog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

// logsFrom returns a one-request log in each format whose client field may hold any text.
func logsFrom(client string) []string {
	return []string{
		commonLine(client, "12:00:00", "GET /a HTTP/1.1"),
		fmt.Sprintf(`{"ClientHost":%q,"RequestMethod":"GET","RequestPath":"/a","time":"2026-03-10T12:00:00Z"}`, client),
		fmt.Sprintf(`{"ip":%q,"request":"GET /a","time":1773144000}`, client),
		fmt.Sprintf("time,ip,route\n1773144000,%q,GET /a", client),
		fmt.Sprintf("#Fields: date time c-ip cs-method cs-uri\n2026-03-10 12:00:00 %q GET /a", client),
		fmt.Sprintf(`[2026-03-10T12:00:00.000Z] "GET /a HTTP/1.1" 200 - 0 5 2 1 %q "curl" "id" "shop" "10.0.0.5:80"`, client),
	}
}

func TestClientAddressParsing(t *testing.T) {
	for field, want := range map[string]string{
		"192.0.2.1, 10.0.0.1":               "192.0.2.1",
		"192.0.2.1,198.51.100.7,10.0.0.1":   "192.0.2.1",
		"unknown, 192.168.0.7, 192.0.2.1":   "192.0.2.1",
		"10.1.2.3, 10.0.0.1":                "10.1.2.3",
		"2001:db8::7, 198.51.100.7":         "2001:db8::/64",
		"[2001:db8::7]:4711":                "2001:db8::/64",
		"crawl-192-0-2-1.search.example.io": "crawl-192-0-2-1.search.example.io",
		"localhost":                         "localhost",
	} {
		for _, log := range logsFrom(field) {
			assert.Equal(t, []string{"2026-03-10T12:00:00Z " + want + " GET /a"}, read(t, accesslog.Options{}, log), log)
		}
	}
}

func TestANonAddressClientNeedsAnExplicitSubject(t *testing.T) {
	for _, field := range []string{"Mar", "edge-1", "unix:", "192.0.2.999", "0.003", "api@docker", "shop.example.com:443", "9f86d081"} {
		for _, log := range logsFrom(field) {
			_, _, err := readAll(accesslog.Options{}, log)
			require.ErrorContains(t, err, fmt.Sprintf("the client %q is not an IP address or a full host name; to count it anyway, use --subject", field), log)
			assert.Equal(t, []string{"2026-03-10T12:00:00Z " + field + " GET /a"}, read(t, accesslog.Options{Subject: "address"}, log), log)
		}
	}
}

func TestForwardedForInTheCombinedFormat(t *testing.T) {
	const combined = `unix: - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl"`
	options := accesslog.Options{Subject: "x_forwarded_for"}
	for _, tail := range []string{` "192.0.2.1"`, ` "198.51.100.7, 192.0.2.1:4711" 0.003`, ` rt=0.003 xff="192.0.2.1"`} {
		assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1 GET /a"}, read(t, options, combined+tail), tail)
	}
	for line, want := range map[string]string{
		traefikCommonLine:           `this format has no field "x_forwarded_for"`,
		combined:                    `this format has no field "x_forwarded_for"`,
		combined + ` 7 "-" "-" 0ms`: `this format has no field "x_forwarded_for"`,
		combined + ` 0.003 upstream="10.0.0.5:80"`: `this format has no field "x_forwarded_for"`,
		combined + ` "shop.example.com"`:           `"x_forwarded_for" holds "shop.example.com", which does not end in an IP address`,
		combined + ` "-"`:                          `has no value for "x_forwarded_for"`,
	} {
		_, _, err := readAll(options, "starting up\n"+line)
		assert.ErrorContains(t, err, "line 2: "+want, line)
	}
}
