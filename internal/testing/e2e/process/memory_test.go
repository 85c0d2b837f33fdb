package process_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

const (
	memoryLimitBytes = 2 << 30
	maxErrorBytes    = 100_000

	applyRoute    = "POST /config/apply"
	countersRoute = "PUT /counters"
)

// filled returns a generator of about that many megabytes: a head, a repeated item and a tail.
func filled(megabytes int, head, item, tail string) func() string {
	return func() string { return head + strings.Repeat(item, megabytes*1e6/len(item)) + tail }
}

// numbered repeats a text, with each "#" replaced by the count so far.
func numbered(count int, text string) string {
	var out strings.Builder
	for n := range count {
		out.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(n)))
	}
	return out.String()
}

func fixed(text string) func() string {
	return func() string { return text }
}

// nested returns a list in which each item holds aliases of the previous item, in place of "…".
func nested(first, item string, levels, aliases int) string {
	text := "accounts:\n- &a0 " + first + "\n"
	for level := range levels {
		earlier := strings.Repeat(fmt.Sprintf("*a%d,", level), aliases)
		text += fmt.Sprintf("- &a%d %s\n", level+1, strings.Replace(item, "…", earlier, 1))
	}
	return text
}

// hostileInput is a request that must be rejected. It is within the documented size limits, unless
// its status is 413.
type hostileInput struct {
	name, route string
	body        func() string
	status      int
	want        string
}

func hostileFile(name string, body func() string, want string) hostileInput {
	return hostileInput{name, applyRoute, body, http.StatusUnprocessableEntity, want}
}

var hostileInputs = []hostileInput{
	hostileFile("empty", fixed(""), "the file is empty"),
	hostileFile("aliases of aliased keys",
		fixed("accounts: [&a {name: a, keys: [&k {}"+strings.Repeat(", *k", 5000)+"]}"+strings.Repeat(", *a", 5000)+"]"), "keys[0].name: is required"),
	hostileFile("aliases of valid keys",
		fixed("accounts: [{name: a, keys: &k ["+numbered(1000, "{name: k#},")+"]},"+numbered(5000, "{name: a#, keys: *k},")+"]"), "memory"),
	hostileFile("aliases of overrides",
		fixed("accounts: [{name: a, overrides: &o ["+strings.Repeat("{rule: r},", 1000)+"]},"+numbered(7000, "{name: a#, overrides: *o},")+"]"), "memory"),
	hostileFile("aliases of routes", fixed("plans: [{name: p, rules: &r [{name: r, limit: 1, routes: &s ["+strings.Repeat("a,", 1000)+"]}"+
		strings.Repeat(",{name: r, limit: 1, routes: *s}", 999)+"]},"+numbered(30, "{name: p#, rules: *r},")+"]"), "memory"),
	hostileFile("aliases of a long value", filled(30, "accounts: [{name: &n ", "x", "}"+strings.Repeat(",{name: *n}", 1000)+"]"), "64 MiB"),
	hostileFile("nested aliases", fixed(nested("{name: a}", "{name: a, keys: […]}", 9, 9)), "unknown field"),
	hostileFile("nested merges", fixed(nested("{name: a}", "{<<: […]}", 7, 9)), "merges more than"),
	hostileFile("a long list of merges", filled(30, "accounts: [&a {name: a}, {<<: [", "*a,", "]}]"), "merges more than"),
	hostileFile("numbers", filled(30, "accounts: [", "0,", "]"), "accounts[0]: must have fields"),
	hostileFile("anchored numbers", filled(20, "accounts: &all [", "&a 0,", "]"), "a million anchors"),
	hostileFile("empty lists", filled(20, "accounts: [", "[],", "]"), "accounts[0]: must have fields"),
	hostileFile("empty accounts in JSON", filled(20, `{"accounts": [`, "{},", "{}]}"), "accounts[0].name: is required"),
	hostileFile("empty keys", filled(20, "accounts:\n- name: a\n  keys:\n", "  - {}\n", ""), "keys[0].name: is required"),
	hostileFile("routes", filled(20, "plans: [{name: p, rules: [{name: r, limit: 1, routes: [", "a,", "]}]}]"), "over 1,000 items"),
	hostileFile("an unclosed list", filled(20, "accounts: [", "0,", ""), "not valid YAML"),
	hostileFile("bare field names", filled(20, "{", "a,", "}"), "outside any list"),
	hostileFile("one field repeated", filled(20, "", "plans: []\n", ""), "outside any list"),
	hostileFile("a list as a field's name", filled(20, "? [", "0,", "]\n: 1"), "must be a single word"),
	hostileFile("empty field names", filled(20, "", "?\n", ""), "outside any list"),
	hostileFile("nested brackets", filled(20, "accounts: ", "[", ""), "nested more than"),
	hostileFile("nested dashes", filled(20, "", "- ", ""), "nested more than"),
	hostileFile("documents", filled(20, "", "---\n", ""), "outside any list"),
	hostileFile("ragged comments", filled(20, "plans:\n  a: 1\n", "#\n #\n", ""), "outside any list"),
	hostileFile("a long comment", filled(10, "#", "x", ""), "the file is empty"),
	hostileFile("a long anchor", filled(10, "accounts: &", "x", " 0"), "must be a list"),
	hostileFile("a long unknown alias", filled(10, "accounts: *", "x", ""), "unknown anchor"),
	hostileFile("a long tag", filled(10, "accounts: !", "x", " 0"), "must be a list"),
	hostileFile("a long field name", filled(10, "? ", "x", "\n: 1"), "unknown field"),
	{"too large a file", applyRoute, filled(68, "", " ", ""), http.StatusRequestEntityTooLarge, "larger than 64 MiB"},

	{"empty counters", countersRoute, filled(6, `{"counters": [`, "{},", "{}]}"), http.StatusUnprocessableEntity, "counters[0].rule: is required"},
	{"numbers as counters", countersRoute, filled(30, `{"counters": [`, "0,", "0]}"), http.StatusUnprocessableEntity, "counters[0]: must have fields"},
	{"nested counters", countersRoute, filled(6, `{"counters": `, "[", ""), http.StatusBadRequest, "nested more than"},
	{
		"too many counters", countersRoute, filled(6, `{"counters": [`, `{"rule":"r","used":1},`, "{}]}"),
		http.StatusUnprocessableEntity, "at most 100,000 items",
	},
}

// send makes a request as an admin, with no timeout, and returns the start of the response body.
func send(tb testing.TB, server *harness.Instance, route, body string) (status int, answer string, _ error) {
	tb.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(tb.Context(), method, server.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+harness.AdminToken)
	request.Header.Set("Expect", "100-continue") // so that an early rejection does not break the pipe
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	if err == nil {
		_, err = io.Copy(io.Discard, response.Body)
	}
	return response.StatusCode, string(text), err
}

func TestHostileInputIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	server := harness.NewStores(t).Serve("--config", harness.WriteTempFile(t, singleKeyConfig("acme", monthlyHundred))).WithMemoryLimit(t, memoryLimitBytes).Start(t)
	before := server.Admin(t, http.MethodGet, "/config", "")

	var senders sync.WaitGroup
	for _, input := range hostileInputs { // all at once
		senders.Go(func() {
			status, answer, err := send(t, server, input.route, input.body())
			if assert.NoError(t, err, input.name) {
				assert.Equal(t, input.status, status, input.name)
				assert.Contains(t, answer, input.want, input.name)
				assert.Less(t, len(answer), maxErrorBytes, input.name)
			}
		})
	}
	senders.Wait()
	assert.Equal(t, before, server.Admin(t, http.MethodGet, "/config", ""))
}

func TestCommandsRefuseADenseFileUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	stores := harness.NewStores(t)
	file := harness.WriteTempFile(t, filled(30, "accounts: [", "0,", "]")())
	for _, command := range []harness.Command{
		stores.Serve("--config", file),
		stores.Serve().WithMemoryLimit(t, memoryLimitBytes).Start(t).CLI("apply", file),
		harness.Quotaline("simulate", "--config", file, "--plan", "p"),
	} {
		result := command.WithMemoryLimit(t, memoryLimitBytes).Run(t)
		require.Equal(t, 1, result.ExitCode, result.Stderr)
		assert.Contains(t, result.Stderr, "line 1: accounts[0]: must have fields")
		assert.Less(t, len(result.Stderr), maxErrorBytes)
	}
}
