package accesslog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

// Each of these lines is GET /a from 192.0.2.1, at noon on 10 March 2026.
const (
	traefikCommonLine = `192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "-" 7 "shop@file" "http://10.0.0.5:80" 2ms`
	haproxyLine       = `192.0.2.1:4711 [10/Mar/2026:12:00:00.000] http app/s1 0/0/1/2/3 200 5 sid=42 - ---- 1/1/0/0/0 0/0 ` +
		`{curl 8|203.0.113.9, 198.51.100.7} {text/html} "GET /a HTTP/1.1"`
	albLine = `https 2026-03-10T12:00:09.000100Z app/shop/9f 192.0.2.1:4711 10.0.0.5:80 0.001 8.998 0.001 200 200 31 5 ` +
		`"GET https://api.example.com:443/a?q=1 HTTP/1.1" "curl 8" TLS_AES_128_GCM_SHA256 TLSv1.3 arn:group "Root=1-0-0" "api.example.com" "arn:cert" ` +
		`0 2026-03-10T12:00:00.000000Z "forward" "-" "-" "10.0.0.5:80" "200" "-" "-" TID_0`
	envoyLine = `[2026-03-10T12:00:00.000Z] "GET /a HTTP/1.1" 200 - 0 5 2 1 "192.0.2.1,10.0.0.1" "curl 8" "id" "api.example.com" "10.0.0.5:80"`
	istioLine = `[2026-03-10T12:00:00.000Z] "GET /a HTTP/1.1" 200 - via_upstream - "-" 0 5 2 1 "198.51.100.7" "curl 8" "id" "api.example.com" "10.0.0.5:80" ` +
		`outbound|80||shop 10.0.0.2:5000 10.0.0.2:8080 192.0.2.1:4711 - default`
)

func TestTheSubjectsOfEachFormat(t *testing.T) {
	for line, subjects := range map[string]map[string]string{
		haproxyLine: {"cookie": "sid=42", "header1": "curl 8", "header2": "198.51.100.7"},
		albLine:     {"user_agent": "curl 8", "host": "api.example.com"},
		envoyLine:   {"user_agent": "curl 8", "authority": "api.example.com", "X-Forwarded-For": "10.0.0.1"},
		istioLine:   {"user_agent": "curl 8", "host": "api.example.com", "X-Forwarded-For": "198.51.100.7"},
	} {
		for field, want := range subjects {
			assert.Equal(t, []string{"2026-03-10T12:00:00Z " + want + " GET /a"}, read(t, accesslog.Options{Subject: field}, line), field)
		}
		_, _, err := readAll(accesslog.Options{Subject: "user"}, line)
		require.ErrorContains(t, err, `this format has no field "user", only address, `)
		_, _, err = readAll(accesslog.Options{Fields: accesslog.FieldNames{Address: "peer"}}, line)
		assert.ErrorContains(t, err, "is in a format without field names")
	}
}

func TestAnIPv6ClientWithAPortAndNoBrackets(t *testing.T) {
	for _, line := range []string{haproxyLine, albLine} {
		for _, client := range []string{"2001:db8:0:1:2:3:4:5:47110", "[2001:db8:0:1::5]:47110"} {
			entries := read(t, accesslog.Options{}, strings.Replace(line, "192.0.2.1:4711", client, 1))
			assert.Equal(t, []string{"2026-03-10T12:00:00Z 2001:db8:0:1::/64 GET /a"}, entries)
		}
	}
}

func TestHAProxyWritesLocalTimeAndItsOwnEscapes(t *testing.T) {
	entries := read(t, accesslog.Options{Zone: time.FixedZone("", 3600)}, strings.Replace(haproxyLine, "GET /a", "GET /caf#C3#A9", 1))
	assert.Equal(t, []string{"2026-03-10T11:00:00Z 192.0.2.1 GET /caf%C3%A9"}, entries)
}

func TestNonHTTPEntriesAreSkipped(t *testing.T) {
	for line, want := range map[string]string{
		strings.Replace(haproxyLine, "GET /a HTTP/1.1", "<BADREQ>", 1):                      `"<BADREQ>" is not an HTTP request`,
		strings.Replace(envoyLine, "GET /a HTTP/1.1", "- - -", 1):                           `"- - -" is not an HTTP request`,
		strings.Replace(albLine, "GET https", "- https", 1):                                 "is not an HTTP request",
		strings.Replace(envoyLine, "192.0.2.1,10.0.0.1", "-", 1):                            `has no value for "address"`,
		`192.0.2.1:4711 [10/Mar/2026:12:00:00.000] tcp db/s1 0/0/5007 212 -- 0/0/0/0/3 0/0`: "is not in a known format",

		`{"start_time":"2026-03-10T12:00:00Z","method":null,"path":null,"downstream_remote_address":"192.0.2.1:4711"}`: "not an access log entry",
		`{"ts":1773144000,"logger":"admin.api","method":"POST","uri":"/load","remote_ip":"127.0.0.1"}`:                 "not an access log entry",
		`{"time":1773144000,"msg":"listening","address":"127.0.0.1:80"}`:                                               "not an access log entry",
	} {
		_, _, err := readAll(accesslog.Options{}, line)
		assert.ErrorContains(t, err, want, line)
	}
}
