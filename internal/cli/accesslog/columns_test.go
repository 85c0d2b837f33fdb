package accesslog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

var customNames = accesslog.FieldNames{Time: "at", Address: "net.peer", Method: "op", Route: "target", Cost: "units"}

// customJSON also has fields with the usual names, which mean something else here.
const customJSON = `{"at":1773144000,"time":0.25,"ip":"10.0.0.5","net":{"peer":"192.0.2.1"},"op":"GET","target":"/a","units":3,"org":{"id":9007199254740993}}`

func TestCustomFieldNames(t *testing.T) {
	for _, log := range []string{
		customJSON,
		`{"units":"3","target":"/a","op":"GET","net.peer":"192.0.2.1","at":"2026-03-10T12:00:00Z","org.id":"9007199254740993"}`,
		"At,Net Peer,Op,Target,Units,Org ID\n1773144000,192.0.2.1,GET,/a,3,9007199254740993",
		"#Fields: at net-peer op target units org-id\n1773144000 192.0.2.1 GET /a 3 9007199254740993",
	} {
		assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1 GET /a costs 3"}, read(t, accesslog.Options{Fields: customNames}, log))

		entries, _, err := readAll(accesslog.Options{Fields: customNames, Subject: "org.id"}, log)
		require.NoError(t, err)
		assert.Equal(t, "9007199254740993", entries[0].Subject)
		assert.Equal(t, "192.0.2.1", entries[0].Address.String())
	}
}

func TestNamesReplaceCaddysOwnFields(t *testing.T) {
	const line = `{"ts":1773144000,"request":{"remote_ip":"10.0.0.1","method":"GET","uri":"/a","headers":{"X-Real-Ip":["192.0.2.1"]}},"resp_headers":{"X-Cost":["4"]}}`
	names := accesslog.FieldNames{Address: "request.headers.X-Real-Ip", Cost: "resp_headers.X-Cost"}
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1 GET /a costs 4"}, read(t, accesslog.Options{Fields: names}, line))
}

func TestAMissingFieldNamesItsFlag(t *testing.T) {
	for flag, names := range map[string]accesslog.FieldNames{
		"--time-field":    {Time: "typo"},
		"--address-field": {Time: "at", Address: "typo"},
		"--method-field":  {Time: "at", Method: "typo"},
		"--route-field":   {Time: "at", Route: "typo"},
		"--cost-field":    {Time: "at", Cost: "typo"},
	} {
		_, _, err := readAll(accesslog.Options{Fields: names}, customJSON)
		require.ErrorContains(t, err, `"typo"`)
		require.ErrorContains(t, err, flag)
	}
	_, _, err := readAll(accesslog.Options{}, `{"at":1773144000,"net":{"peer":"192.0.2.1"}}`)
	assert.ErrorContains(t, err, `no field is named "time"; choose one of ["at" "net.peer"] with --time-field`)
}

func TestJSONLinesNeedNotShareTheirFields(t *testing.T) {
	entries := read(t, accesslog.Options{Subject: "X-API-Key"},
		`{"time":1773144000,"http_x_api_key":"one","path":"/a"}`+"\n"+`{"path":"/b","x-api-key":"two","cost":2,"time":1773144001}`)
	assert.Equal(t, []string{"2026-03-10T12:00:00Z one /a", "2026-03-10T12:00:01Z two /b costs 2"}, entries)
}

func TestDeeplyNestedJSONIsRead(t *testing.T) {
	nested := strings.Repeat(`{"a":`, 20_000) + "1" + strings.Repeat("}", 20_000)
	assert.Equal(t, []string{"2026-03-10T12:00:00Z 192.0.2.1"}, read(t, accesslog.Options{}, `{"a":`+nested+`,"time":1773144000,"ip":"192.0.2.1"}`))
}
