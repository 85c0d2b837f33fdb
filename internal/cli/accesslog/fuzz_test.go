package accesslog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/limiter"
)

// requireReplayable checks that every request is valid input for the limiter.
func requireReplayable(t *testing.T, entries []accesslog.Entry) {
	t.Helper()
	for i, entry := range entries {
		require.NotEmpty(t, entry.Subject)
		require.Positive(t, entry.Time.UnixMilli())
		require.False(t, entry.Time.Before(entries[max(i-1, 0)].Time))
		_, err := route.Parse(entry.Route)
		require.NoError(t, err)
		require.True(t, entry.Cost == nil || (*entry.Cost >= 0 && *entry.Cost <= limiter.MaxAmount))
	}
}

// FuzzLine covers the formats without a header. Whatever a line contains, the lines around it are still
// read. The line itself yields at most one skip or one request, unless syslog folded it.
func FuzzLine(f *testing.F) {
	for _, line := range sameRequest {
		f.Add(line)
	}
	for _, server := range []string{"nginx", "caddy", "traefik", "haproxy"} {
		for line := range strings.Lines(sampleLog(f, server)) {
			f.Add(line)
		}
	}
	for _, prefix := range prefixes {
		f.Add(prefix + haproxyLine)
	}
	const neighbour = `{"ts":1773144000,"user_id":"ada","request":{"remote_ip":"192.0.2.1","method":"GET","uri":"/"}}`
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.NewReplacer("\n", "", "\r", "").Replace(line)
		if strings.Contains(strings.ToLower(line), "#fields") {
			t.Skip("a W3C header governs the lines below it")
		}
		for _, subject := range []string{"", "user"} {
			options := accesslog.Options{Subject: subject, DateOrder: accesslog.DayFirst}
			entries, skips, err := readAll(options, neighbour+"\n"+line+"\n"+neighbour)
			require.NoError(t, err)
			require.GreaterOrEqual(t, len(entries), 2)
			if !strings.Contains(line, "message repeated") {
				require.LessOrEqual(t, int64(len(entries))+skips.Count, int64(3))
			}
			requireReplayable(t, entries)
		}
	})
}

// FuzzTable covers CSV and W3C.
func FuzzTable(f *testing.F) {
	for _, text := range savedCSV {
		f.Add(text, "")
	}
	f.Add(cleanCSV, "route")
	f.Add(iisLog, "user")
	f.Add(cloudFrontLog, "x_forwarded_for")
	f.Add(prefixed("web-1  | ", cleanCSV), "")
	f.Fuzz(func(t *testing.T, text, subject string) {
		entries, _, err := readAll(accesslog.Options{Subject: subject}, text)
		require.True(t, err != nil || len(entries) > 0)
		requireReplayable(t, entries)
	})
}
