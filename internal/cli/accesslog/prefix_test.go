package accesslog_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

var prefixes = map[string]string{
	"syslog file":                    "Mar  9 08:00:00 edge1 proxy[41]: ",
	"RFC 3164":                       "<190>Mar  9 08:00:00 edge1.example.net proxy: ",
	"RFC 3164, host by address":      "Mar  9 08:00:00 198.51.100.9 proxy: ",
	"RFC 5424":                       "<190>1 2026-03-09T08:00:00.1+01:00 edge1.example.net proxy 41 - - \ufeff",
	"RFC 5424, host by address":      "<190>1 2026-03-09T08:00:00Z 198.51.100.9 - - - - ",
	"RFC 5424, structured data":      `<190>1 2026-03-09T08:00:00Z edge1 proxy - - [origin ip="198.51.100.9" software="a b"][meta n="1"] `,
	"RFC 5424, framed":               "212 <190>1 2026-03-09T08:00:00Z 198.51.100.9 proxy - - - ",
	"priority alone":                 "<6>",
	"rsyslog":                        "2026-03-09T08:00:00.123456+01:00 edge1 proxy: ",
	"journalctl -o short-full":       "Mon 2026-03-09 08:00:00 UTC edge1 proxy[41]: ",
	"journalctl -o short-monotonic":  "[  812.004211] edge1 proxy[41]: ",
	"docker compose":                 "edge-1  | ",
	"docker compose --timestamps":    "edge-1  | 2026-03-09T08:00:00.000000001Z ",
	"docker compose in colour":       "\x1b[36medge-1  | \x1b[0m",
	"docker service logs":            "edge.1.k2j4@node.example.net    | ",
	"kubectl --prefix":               "[pod/edge-7d9c/proxy] ",
	"kubectl --prefix --timestamps":  "[pod/edge-7d9c/proxy] 2026-03-09T08:00:00.000000001Z ",
	"CRI":                            "2026-03-09T08:00:00.000000001Z stdout F ",
	"Compose's output within syslog": "Mar  9 08:00:00 edge1 docker[7]: edge-1  | ",
	"a host's address, then a bar":   "198.51.100.9 | ",
}

func prefixed(prefix, log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		text.WriteString(prefix + line)
	}
	return text.String()
}

func TestAPrefixMakesNoDifferenceToAnyFormat(t *testing.T) {
	logs := []string{
		iisLog, cloudFrontLog, cleanCSV, savedCSV["all quoted"], savedCSV["unformatted dates"],
		"ip,user,time\n192.0.2.1,ada,1773144000\n",
		commonLine("crawler.example.org", "12:00:00", "GET /a HTTP/1.1"),
		sampleLog(t, "nginx"), sampleLog(t, "caddy"), sampleLog(t, "traefik"), sampleLog(t, "haproxy"),
	}
	for _, line := range sameRequest {
		logs = append(logs, strings.TrimLeft(line, "\x00"))
	}
	for name, prefix := range prefixes {
		t.Run(name, func(t *testing.T) {
			for _, log := range logs {
				assert.Equal(t, read(t, accesslog.Options{}, log), read(t, accesslog.Options{}, prefixed(prefix, log)), log)
			}
			const line = `192.0.2.1 - ada lovelace [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`
			assert.Equal(t, []string{"2026-03-10T12:00:00Z ada lovelace GET /a"}, read(t, accesslog.Options{Subject: "user"}, prefix+line))
		})
	}
}

func TestAPrefixIsNeverMistakenForTheClient(t *testing.T) {
	for name, prefix := range prefixes {
		for _, client := range []string{"-", "unix:", "unknown"} {
			_, _, err := readAll(accesslog.Options{}, prefix+commonLine(client, "12:00:00", "GET / HTTP/1.1"))
			assert.ErrorContains(t, err, "has no readable line", "%s: %s", name, client)
		}
	}
}

func TestAMultiWordColumnNameIsNotAPrefix(t *testing.T) {
	assert.Equal(t, []string{"2026-03-10T00:00:00Z 192.0.2.1"}, read(t, accesslog.Options{}, "Response time,Date,IP\n12,2026-03-10,192.0.2.1\n"))
}

func TestLinesOfOtherServicesAreSkipped(t *testing.T) {
	entries, skips, err := readAll(accesslog.Options{}, "db-1    | ready to accept connections\n"+
		"edge-1  | "+commonLine("192.0.2.1", "12:00:00", "GET / HTTP/1.1")+
		`edge-1  | 2026/03/10 12:00:00 [error] 7#7: *1 failed, client: 192.0.2.1, server: _, request: "GET / HTTP/1.1"`)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
	assert.EqualValues(t, 2, skips.Count)
}

func TestRecordsOfDockersJSONFileDriver(t *testing.T) {
	for _, log := range []string{sampleLog(t, "nginx"), sampleLog(t, "caddy"), iisLog} {
		var records strings.Builder
		for line := range strings.Lines(log) {
			quoted, err := json.Marshal(line)
			require.NoError(t, err)
			fmt.Fprintf(&records, `{"log":%s,"stream":"stdout","time":"2026-03-09T08:00:00Z"}`+"\n", quoted)
		}
		assert.Equal(t, read(t, accesslog.Options{}, log), read(t, accesslog.Options{}, records.String()))
	}
}

func TestLinesThatRsyslogFoldedAllCount(t *testing.T) {
	const prefix = "Mar 10 12:00:00 edge1 proxy: "
	for _, line := range []string{traefikCommonLine, `{"time":1773144000,"ip":"192.0.2.1"}`} {
		entries := read(t, accesslog.Options{}, prefix+line+"\n"+prefix+"message repeated 3 times: [ "+line+"]\n"+prefix+line)
		assert.Len(t, entries, 5, line)
	}
}
