package process_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestSimulateNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	plans, log := harness.WriteTempFile(t, "plans: [{name: basic}]"), harness.WriteTempFile(t, "time,subject\n1773144000,acme\n")
	for want, args := range map[string][]string{
		`there is no plan named "pro"; the file's plans are ["basic"]`: {"--config", plans, "--plan", "pro", log},
		"line 1: plans[0].rules[0].window: is required":                {"--config", harness.WriteTempFile(t, "plans: [{name: a, rules: [{name: r, limit: 1}]}]"), "--plan", "a", log},
		"missing.log: no such file":                                    {"--config", plans, "--plan", "basic", "missing.log"},
		". is a folder":                                                {"--config", plans, "--plan", "basic", "."},
		"is named twice":                                               {"--config", plans, "--plan", "basic", log, log},
		"has no readable line; line 1":                                 {"--config", plans, "--plan", "basic", log, plans},
		"standard input: empty":                                        {"--config", plans, "--plan", "basic"},
		"the config or a log, but not both":                            {"--config", "-", "--plan", "basic"},
		`--time-zone: "Mars" is not a time zone`:                       {"--config", plans, "--plan", "basic", "--time-zone", "Mars", log},
	} {
		result := harness.Quotaline(append([]string{"simulate"}, args...)...).Run(t)
		assert.Equal(t, 1, result.ExitCode, want)
		assert.Contains(t, result.Stderr, want)
		assert.Empty(t, result.Stdout, want)
	}
}

func TestSimulateReadsTheFieldsThatFlagsName(t *testing.T) {
	t.Parallel()
	plans := harness.WriteTempFile(t, "plans: [{name: basic, rules: [{name: links, limit: 5, window: 1m, routes: [POST /links]}]}]")
	var log strings.Builder
	for second, client := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.1"} {
		fmt.Fprintf(&log, `api-1  | {"at":%d,"net":{"peer":%q},"op":"POST","target":"/links","units":3}`+"\n", 1773144000+second, client)
	}
	output := harness.Quotaline("simulate", "--config", plans, "--plan", "basic", "--json",
		"--time-field", "at", "--address-field", "net.peer", "--method-field", "op", "--route-field", "target", "--cost-field", "units",
		harness.WriteTempFile(t, log.String())).Output(t)

	type subject struct {
		Subject           string
		Requests, Refused int
	}
	var report struct{ Subjects []subject }
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	assert.Equal(t, []subject{{"192.0.2.1", 2, 1}, {"192.0.2.2", 1, 0}}, report.Subjects)
}
