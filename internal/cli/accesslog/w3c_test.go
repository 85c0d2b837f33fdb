package accesslog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

// iisLog changes its fields midway, as IIS does when its settings change.
const iisLog = `#Software: Microsoft Internet Information Services 10.0
#Version: 1.0
#Date: 2026-03-10 12:00:00
#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query cs-username c-ip cs(User-Agent) X-Forwarded-For sc-status
2026-03-10 12:00:00 10.0.0.5 POST /links draft=1 SHOP\ada 192.0.2.1 curl+8 203.0.113.9,+198.51.100.7 200
#Software: Microsoft Internet Information Services 10.0
#Date: 2026-03-11 09:00:00
#Fields: time c-ip cs-username cs(User-Agent) X-Forwarded-For cs-method cs-uri-stem
09:00:01 192.0.2.2 bob "a browser" 198.51.100.8 GET /a
`

const cloudFrontLog = "#Version: 1.0\n" +
	"#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem cs(User-Agent) x-forwarded-for\n" +
	"2026-03-10\t12:00:00\tFRA56-P1\t5\t2001:db8::7\tGET\tcdn.example.com\t/caf%25C3%25A9\tcurl%208\t203.0.113.9,%20198.51.100.7\n"

func TestW3CFollowsItsFieldsAndIsAlwaysInUTC(t *testing.T) {
	options := accesslog.Options{Zone: time.FixedZone("", 3600)}
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1 POST /links", "2026-03-11T09:00:01Z 192.0.2.2 GET /a"}, read(t, options, iisLog))
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 2001:db8::/64 GET /caf%C3%A9"}, read(t, options, cloudFrontLog))
}

func TestTheSubjectsOfW3C(t *testing.T) {
	for _, c := range []struct {
		log, field string
		want       []string
	}{
		{iisLog, "user", []string{`SHOP\ada`, "bob"}},
		{iisLog, "user_agent", []string{"curl+8", "a browser"}},
		{iisLog, "cs(User-Agent)", []string{"curl+8", "a browser"}},
		{iisLog, "x_forwarded_for", []string{"198.51.100.7", "198.51.100.8"}},
		{cloudFrontLog, "x_forwarded_for", []string{"198.51.100.7"}},
		{cloudFrontLog, "host", []string{"cdn.example.com"}},
		{cloudFrontLog, "x-edge-location", []string{"FRA56-P1"}},
	} {
		entries, _, err := readAll(accesslog.Options{Subject: c.field}, c.log)
		require.NoError(t, err, c.field)
		var subjects []string
		for _, entry := range entries {
			subjects = append(subjects, entry.Subject)
		}
		assert.Equal(t, c.want, subjects, c.field)
	}
}

func TestW3CRowsThatDoNotFitSayWhy(t *testing.T) {
	_, skips, err := readAll(accesslog.Options{}, iisLog+"09:00:02 192.0.2.2 bob")
	require.NoError(t, err)
	assert.Equal(t, []accesslog.Skip{{File: "log1", Line: 10, Reason: "has 3 fields, but #Fields names 7"}}, skips.First)

	_, _, err = readAll(accesslog.Options{Subject: "user"}, cloudFrontLog)
	require.ErrorContains(t, err, `no field is named "user"; choose one of ["date" "time" "x-edge-location"`)

	_, _, err = readAll(accesslog.Options{}, "#Fields: date time s-ip cs-username\n2026-03-10 12:00:00 10.0.0.5 ada")
	require.ErrorContains(t, err, "with --subject", "neither the server nor the user is a fallback for the client")

	_, _, err = readAll(accesslog.Options{}, strings.SplitAfterN(cloudFrontLog, "\n", 3)[2])
	assert.ErrorContains(t, err, "is not in a known format")
}
