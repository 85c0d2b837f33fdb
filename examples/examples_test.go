// Package examples_test runs the scripts of this folder, and the code of
// docs/guides/recipes.md, against a server.
package examples_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	labKey = "sample-example-lab-backend-key"
	heron  = `"labels": {"model": "heron-2"}`
)

func start(t *testing.T, example string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, apptest.Example(t, example))
}

func run(t *testing.T, q *apptest.Instance, command ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "QUOTALINE_URL="+q.URL, "QUOTALINE_TOKEN="+apptest.Token,
		"no_proxy=*", "PYTHONPATH=python", "PYTHONDONTWRITEBYTECODE=1", "NODE_NO_WARNINGS=1")
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// used returns what a check's subject has used of each rule.
func used(q *apptest.Instance, subject string) (amounts []int64) {
	for _, rule := range q.Check(`{"peek": true, ` + subject + `}`).Answer().Rules {
		amounts = append(amounts, rule.Used)
	}
	return amounts
}

func TestEachLanguageReservesAndSettles(t *testing.T) {
	for program, script := range map[string]string{"sh": "curl/reserve.sh", "node": "node/reserve.mjs", "python3": "python/reserve.py"} {
		t.Run(script, func(t *testing.T) {
			q := start(t, "llm.yaml")
			out, err := run(t, q, program, script, labKey)
			require.NoError(t, err, out)
			assert.Equal(t, "settled\n", out)
			assert.Equal(t, []int64{1234, 1234 * 15}, used(q, `"account": "example-lab", `+heron))

			q.API("PUT /accounts/example-lab/counters/output", `{"label": "heron-2", "used": 199000}`).Expect(http.StatusOK)
			out, err = run(t, q, program, script, labKey)
			require.Error(t, err)
			assert.Regexp(t, `refused: .*rate_limited`, out)
		})
	}
}

// recipe returns the Python under a heading of the recipes.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/guides/recipes.md")
	require.NoError(t, err)
	code := regexp.MustCompile("(?s)## " + heading + "\n.*?```python\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, code, heading)
	return string(code[1])
}

// runPython runs some definitions, then a script that uses them.
func runPython(t *testing.T, q *apptest.Instance, definitions, script string) string {
	t.Helper()
	out, err := run(t, q, "python3", "-c", definitions+`
from quotaline import Refused
def outcome(call, *arguments):
    try:
        return call(*arguments)
    except Refused as refusal:
        return refusal.answer.get("rule") or refusal.status
`+script)
	require.NoError(t, err, out)
	return strings.TrimSpace(out)
}

func TestStreamsAreSettledEvenIfAbandoned(t *testing.T) {
	q := start(t, "llm.yaml")
	q.API("POST /accounts/example-studio/credits", `{"id": "payment-1", "amount": "$100"}`).Expect(http.StatusCreated)
	assert.Equal(t, "50 streams output", runPython(t, q, "from llm_api import complete", `
def stream(max_tokens=1000):
    return complete("sample-example-studio-chat-key", "heron-2", 100, max_tokens, lambda: "x" * 50)
whole = len(list(stream()))
abandoned = [stream() for _ in range(20)]
for each in abandoned:
    next(each)
crowded = outcome(next, stream())
for each in abandoned:
    each.close()
print(whole, crowded, outcome(next, stream(59_990)))`))

	const (
		input, output = 21 * 100, 50 + 20
		spend         = 3*input + 15*output
	)
	assert.Equal(t, []int64{21, input, output, 0, spend, spend}, used(q, `"key": "sample-example-studio-chat-key", `+heron))
	assert.EqualValues(t, 100_000_000-spend, apptest.Decode[model.Balance](q.API("GET /accounts/example-studio/balance", "")).Balance)
	usage := apptest.Decode[struct{ Units model.Units }](q.API("GET /accounts/example-studio/usage?label=project:chat", ""))
	assert.Equal(t, model.Units{"input_tokens": input, "output_tokens": output, "spend": spend}, usage.Units)
}

func TestRecipeForSignInAttempts(t *testing.T) {
	assert.Equal(t, "10\n5 per-user\n50 per-address", runPython(t, start(t, "llm.yaml"), recipe(t, "Sign-in attempts"), `
print(sum(sign_in("ann", "198.51.100.1", lambda: True) for _ in range(10)))
for guesses in (
    [outcome(sign_in, " Ann", f"203.0.113.{n}", lambda: False) for n in range(9)],
    [outcome(sign_in, f"user{n}", "198.51.100.1", lambda: False) for n in range(60)],
):
    print(guesses.count(False), guesses[-1])`))
}

func TestRecipeForASharedCap(t *testing.T) {
	q := start(t, "shared-cap.yaml")
	assert.Equal(t, "0 6 4", runPython(t, q, recipe(t, "A cap shared by all customers"), `
print(*([outcome(admit, f"sample-{name}-main-key", 100) for _ in range(10)].count(None) for name in ("nobody", "north", "south")))`))
	for account, want := range map[string]int64{"everyone": 1000, "north": 600, "south": 400} {
		assert.Equal(t, []int64{want}, used(q, `"account": "`+account+`"`), account)
	}
}
