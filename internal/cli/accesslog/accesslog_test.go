package accesslog_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

func readAll(options accesslog.Options, texts ...string) (entries []accesslog.Entry, skips accesslog.Skips, err error) {
	logs := make([]accesslog.Log, len(texts))
	for i, text := range texts {
		logs[i] = accesslog.Log{Name: fmt.Sprint("log", i+1), Reader: strings.NewReader(text)}
	}
	skips, err = accesslog.Read(logs, options, func(batch []accesslog.Entry) error {
		entries = append(entries, batch...)
		return nil
	})
	return entries, skips, err
}

// origin is the part of a route that the limiter ignores.
var origin = regexp.MustCompile(`https?://[^/]+`)

// read returns a description of each request, and fails the test if any line is unreadable.
func read(t *testing.T, options accesslog.Options, texts ...string) (described []string) {
	t.Helper()
	entries, skips, err := readAll(options, texts...)
	require.NoError(t, err)
	require.Empty(t, skips.First)
	for _, entry := range entries {
		text := strings.TrimSpace(entry.Time.Format(time.RFC3339Nano) + " " + entry.Subject + " " + origin.ReplaceAllString(entry.Route, ""))
		if entry.Cost != nil {
			text += fmt.Sprint(" costs ", *entry.Cost)
		}
		described = append(described, text)
	}
	return described
}

// sampleLog returns the log of the same three requests from nginx 1.22, Caddy 2.6, Traefik 3 or HAProxy
// 2.6.
func sampleLog(tb testing.TB, server string) string {
	tb.Helper()
	text, err := os.ReadFile("testdata/" + server + ".log")
	require.NoError(tb, err)
	return string(text)
}

func gzipped(text string) string {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return compressed.String()
}

func commonLine(address, clock, request string) string {
	return fmt.Sprintf("%s - - [10/Mar/2026:%s +0000] %q 200 5\n", address, clock, request)
}

func TestLogsThatServersWrote(t *testing.T) {
	first, later := time.Date(2026, 12, 25, 23, 22, 48, 0, time.UTC), time.Date(2026, 12, 26, 20, 27, 15, 0, time.UTC)
	writtenAt := map[string]time.Time{"nginx": first, "caddy": first, "traefik": first, "haproxy": later}
	for _, server := range []string{"nginx", "caddy", "traefik", "haproxy"} {
		entries, skips, err := readAll(accesslog.Options{}, sampleLog(t, server))
		require.NoError(t, err)
		assert.Zero(t, skips.Count)
		var requests []string
		for _, entry := range entries {
			requests = append(requests, entry.Subject+" "+entry.Route)
			assert.WithinDuration(t, writtenAt[server], entry.Time, time.Second, server)
		}
		assert.Equal(t, []string{"127.0.0.2 POST /links", "127.0.0.2 GET /caf%C3%A9", "127.0.0.3 GET /links/7/preview"}, requests, server)
	}
}

func TestAnotherFieldAsTheSubject(t *testing.T) {
	for _, c := range []struct {
		server, field string
		want          []string
	}{
		{"nginx", "user", []string{"ada"}},
		{"nginx", "$remote_user", []string{"ada"}},
		{"caddy", "x-api-key", []string{"one", "two"}},
		{"caddy", "request.headers.X-Api-Key", []string{"one", "two"}},
		{"traefik", "X-API-Key", []string{"one", "two"}},
		{"haproxy", "header2", []string{"one", "two"}},
		{"traefik", "RequestMethod", []string{"POST", "GET", "GET"}},
	} {
		entries, skips, err := readAll(accesslog.Options{Subject: c.field}, sampleLog(t, c.server))
		require.NoError(t, err, c)
		var subjects []string
		for _, entry := range entries {
			subjects = append(subjects, entry.Subject)
		}
		assert.Equal(t, c.want, subjects, c)
		assert.EqualValues(t, 3-len(c.want), skips.Count, c)
		assert.Equal(t, "127.0.0.2", entries[0].Address.String(), c)
	}
	const proxied = `10.0.0.1 - - [10/Mar/2026:12:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "a \"b\"" "192.0.2.9, 198.51.100.7"`
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 198.51.100.7 GET /"}, read(t, accesslog.Options{Subject: "X-Forwarded-For"}, proxied))
	assert.Equal(t, []string{`2026-03-10T12:00:00Z a \"b\" GET /`}, read(t, accesslog.Options{Subject: "User-Agent"}, proxied))
}

var sameRequest = []string{
	`192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.0" 200 -`,
	`192.0.2.1 - ada lovelace [10/Mar/2026:06:30:00 -0530] "GET /a?q=\"]\" HTTP/2.0" 200 5 "-" "curl" 0.003`,
	`api.example.com:443 192.0.2.1 - - [10/Mar/2026:13:00:00 +0100] "GET /a HTTP/1.1" 200 5 "-" "curl"`,
	`::ffff:192.0.2.1 - - [2026-03-10T12:00:00+00:00] "GET /a HTTP/1.1" 200 5`,
	"\x00\x00" + `192.0.2.1 - - [10/Mar/2026:12:00:00 +0000] "GET /a" 200 5`,
	`{"ts":1773144000.0002,"request":{"remote_ip":"10.0.0.1","client_ip":"192.0.2.1","method":"GET","uri":"\/a"}}`,
	`{"request": {"uri": "/a", "method": "GET", "client_ip": "192.0.2.1"}, "ts": "2026/03/10 12:00:00.000"}`,
	`{"ts":1773144000000,"request":{"remote_addr":"192.0.2.1:4711","method":"GET","uri":"/a"}}`,
	`{"ClientAddr":"10.0.0.1:4711","ClientHost":"192.0.2.1","RequestMethod":"GET","RequestPath":"/a","StartUTC":"2026-03-10T12:00:00Z","time":"2026-03-10T12:00:09Z"}`,
	`{"ClientAddr":"192.0.2.1:4711","RequestMethod":"GET","RequestPath":"/a","time":"2026-03-10T14:00:00+02:00"}`,

	// Variations on the common format.
	`192.0.2.1 ident ada [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	`192.0.2.1 api.example.com - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	`192.0.2.1 [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	`api.example.com 192.0.2.1 - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	`10.0.0.5:443 192.0.2.1 - ada lovelace [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	`192.0.2.1 - 198.51.100.7 - forged [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 401 5`,
	`192.0.2.1, 10.0.0.1 - - [10/Mar/2026:12:00:00 +0000] "GET /a HTTP/1.1" 200 5`,
	traefikCommonLine,

	haproxyLine,
	`::ffff:192.0.2.1:4711 [10/Mar/2026:12:00:00.000] tls~ app/s1 0/0/1/2/+3 200 +5 - - ---- 1/1/0/0/0 0/0 "GET https://api.example.com/a HTTP/2.0" 0/0/0/0/0 api.example.com/TLSv1.3/AES`,
	`192.0.2.1:4711 [10/Mar/2026:12:00:00.000] http app/s1 0/0/1/2/3 200 5 - - ---- 1/1/0/0/0 0/0 "GET /a?cut=sho`,

	albLine,
	`h2 2026-03-10T12:00:00.000100Z app/shop/9f 192.0.2.1:4711 - -1 -1 -1 503 - 31 0 "GET https://api.example.com:443/a HTTP/2.0" "-" - -`,
	`2026-03-10T12:00:00.000100Z classic 192.0.2.1:4711 10.0.0.5:80 0.00007 0.001 0.00005 200 200 0 5 "GET http://api.example.com:80/a HTTP/1.1" "curl" - -`,

	envoyLine,
	istioLine,
	`[2026-03-10T12:00:00.000Z] "GET /a HTTP/2" 503 UF,URX upstream_reset{connection_failure} - "delayed connect error: 111" 0 91 3 - "-" "a" b" "id" "shop" "-" - - 10.0.0.5:80 192.0.2.1:4711 - default`,
	`{"start_time":"2026-03-10T12:00:00.000Z","method":"GET","path":"/a","x_forwarded_for":null,"downstream_remote_address":"192.0.2.1:4711"}`,
	`{":authority":"shop","method":"GET","start_time":"2026-03-10T12:00:00.000Z","x-envoy-origin-path":"/a","x-forwarded-for":"192.0.2.1,10.0.0.1"}`,

	// JSON with usual names.
	`{ "time_local": "10/Mar/2026:12:00:00 +0000", "remote_addr": "192.0.2.1", "request": "GET /a HTTP/1.1", "request_time": 0.003 }`,
	`{"@timestamp":1773144000000,"msg":"served","client":{"ip":"192.0.2.1"},"request":{"method":"GET","uri":"/a?q"}}`,
	`{"date":"2026-03-10","time":"12:00:00","c-ip":"192.0.2.1","cs-method":"GET","cs-uri-stem":"/a"}`,
}

func TestOneRequestInEveryFormat(t *testing.T) {
	for _, line := range sameRequest {
		assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1 GET /a"}, read(t, accesslog.Options{}, line), line)
	}
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 2001:db8::/64 GET /caf%C3%A9"}, read(t, accesslog.Options{},
		`2001:DB8::7 - - [10/Mar/2026:12:00:00 +0000] "GET /caf\xC3\xA9 HTTP/1.1" 200 5`))
}

func TestUnreadableLinesAreCountedAndTheFirstKept(t *testing.T) {
	good := commonLine("192.0.2.1", "12:00:00", "GET / HTTP/1.1")
	entries, skips, err := readAll(accesslog.Options{}, good+"\n"+
		commonLine("192.0.2.1", "12:00:00", "\x16\x03\x01")+
		commonLine("192.0.2.1", "25:00:00", "GET / HTTP/1.1")+
		strings.Repeat("x", 3<<20)+"\n"+
		`{"ts":1773144000,"logger":"http.log.error","request":{"remote_ip":"192.0.2.1","method":"GET","uri":"/"}}`+"\n"+
		`{"ts":1773144000,"request":{"remote_ip":"192.0.2.1","method":"GET","uri":"/"`+"\n"+
		good+good[:40])
	require.NoError(t, err)
	assert.Len(t, entries, 2)
	assert.Equal(t, accesslog.Skips{Count: 6, First: []accesslog.Skip{
		{File: "log1", Line: 3, Reason: `"\\x16\\x03\\x01" is not an HTTP request`},
		{File: "log1", Line: 4, Reason: `the time "10/Mar/2026:25:00:00 +0000" is not a valid time such as 2026-01-31T14:30:00Z, or a Unix time`},
		{File: "log1", Line: 5, Reason: "is longer than 1 MiB"},
		{File: "log1", Line: 6, Reason: "is JSON, but not an access log entry; if it is one, use --route-field to name the field that holds the path"},
		{File: "log1", Line: 7, Reason: "is truncated JSON; each line must hold one complete object"},
	}}, skips)
}

func TestALogWithNothingReadableSaysWhy(t *testing.T) {
	compressed := gzipped(strings.Repeat(sampleLog(t, "nginx"), 100))
	for _, c := range []struct{ text, subject, want string }{
		{"\n\n", "", "log1: empty"},
		{"time,subject\n", "", "log1: empty"},
		{"Dear diary\n", "", `log1 has no readable line; line 1: is not in a known format (common, combined, HAProxy, Envoy, ALB, W3C, JSON), and is not a CSV header such as time,subject: "Dear diary"`},
		{"PK\x03\x04sheet", "", "save a spreadsheet as CSV"},
		{compressed[:len(compressed)-20], "", "log1: truncated or corrupt after line"},
		{sampleLog(t, "nginx"), "X-API-Key", `this format has no field "X-API-Key"`},
		{sampleLog(t, "caddy"), "X-Token", `line 1: has no value for "X-Token"`},
		{"Report\ntime,tenant\n1773144000,a\n", "", `line 2: no column is named "subject"; choose one of ["time" "tenant"] with --subject`},
		{"when,subject\n1773144000,a\n", "", `line 1: no column is named "time"`},
		{"time,subject\n1.77314E+09,a\n", "", "line 2: the time \"1.77314E+09\" has lost digits"},
		{"time,subject\n03/10/2026 12:00,a\n", "", `log1, line 2: the time "03/10/2026 12:00" could have the day or the month first`},
		{"time,subject\n1773144000,\"a\n1773144001,b\n", "", "log1: line 2 opens a quote that is not closed"},
		{"time,subject\n\n1773144000,\"a\n" + strings.Repeat("1773144001,b\n", 100_000), "", "log1: line 3 opens a quote"},
	} {
		_, _, err := readAll(accesslog.Options{Subject: c.subject}, c.text)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestCompressionAndLineEndingsMakeNoDifference(t *testing.T) {
	text := sampleLog(t, "nginx")
	want := read(t, accesslog.Options{}, text)
	first, rest, _ := strings.Cut(text, "\n")
	assert.Equal(t, want, read(t, accesslog.Options{}, gzipped(first+"\n")+gzipped(rest)))
	assert.Equal(t, want, read(t, accesslog.Options{}, "", text), "a log that has just been rotated is empty")

	for _, end := range []string{"\n", "\r\n", "\r"} {
		slow := iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(text+"\nbad\n", "\n", end)))
		skips, err := accesslog.Read([]accesslog.Log{{Reader: slow}}, accesslog.Options{}, func([]accesslog.Entry) error { return nil })
		require.NoError(t, err)
		require.EqualValues(t, 1, skips.Count)
		assert.EqualValues(t, 5, skips.First[0].Line)
	}
}

// rows returns a CSV file in which second gives each row's offset from a fixed time.
func rows(count int, second func(row int) int) string {
	text := []byte("time,subject\n")
	for row := range count {
		text = fmt.Appendf(text, "%d,a\n", 1773144000+second(row))
	}
	return string(text)
}

func TestRequestsAreSortedByTime(t *testing.T) {
	for name, logs := range map[string][]string{
		"slightly out of order":    {rows(120_000, func(row int) int { return row/10 - row%7 })},
		"a short one newest first": {rows(1000, func(row int) int { return -row })},
		"rotated, newest first":    {rows(110_000, func(row int) int { return 110_000 + row }), rows(10_000, func(row int) int { return row })},
		"two servers":              {rows(60_000, func(row int) int { return row }), rows(60_000, func(row int) int { return row })},
	} {
		entries, skips, err := readAll(accesslog.Options{}, logs...)
		require.NoError(t, err, name)
		assert.Zero(t, skips.Count, name)
		assert.Len(t, entries, strings.Count(strings.Join(logs, ""), ",a\n"), name)
		assert.True(t, slices.IsSortedFunc(entries, func(a, b accesslog.Entry) int { return a.Time.Compare(b.Time) }), name)
	}
}

func TestLinesFarOutOfOrder(t *testing.T) {
	outliers := map[int]int{5: 9_000_000, 105_000: 49_990, 105_001: 0}
	entries, skips, err := readAll(accesslog.Options{}, rows(110_000, func(row int) int {
		if second, isOutlier := outliers[row]; isOutlier {
			return second
		}
		return row
	}))
	require.NoError(t, err)
	assert.Len(t, entries, 109_999, "a future line makes no others stale, and a slightly late line still counts")
	assert.Equal(t, []accesslog.Skip{{File: "log1", Line: 105_003, Reason: "is 13 hours 54 minutes older than lines far above it"}}, skips.First)

	_, _, err = readAll(accesslog.Options{}, rows(120_000, func(row int) int { return -row }))
	assert.ErrorContains(t, err, "log1 is not sorted by time")
}
