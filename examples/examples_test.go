// Package examples_test runs the scripts of this folder, and the code of
// docs/recipes.md, against a server.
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

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const labKey = "sample-example-lab-backend-key"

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
			assert.Equal(t, []int64{1, 1234, 0, 0}, used(q, `"account": "example-lab"`))

			q.API("PUT /accounts/example-lab/counters/tokens", `{"used": 199000}`).Expect(http.StatusOK)
			out, err = run(t, q, program, script, labKey)
			require.Error(t, err)
			assert.Regexp(t, `refused: .*rate_limited`, out)
		})
	}
}

// runRecipe runs the code under a heading of the recipes, then a script that uses it.
func runRecipe(t *testing.T, q *apptest.Instance, heading, script string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/recipes.md")
	require.NoError(t, err)
	recipe := regexp.MustCompile("(?s)## " + heading + "\n.*?```python\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, recipe, heading)
	out, err := run(t, q, "python3", "-c", string(recipe[1])+`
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

func TestRecipeForALanguageModel(t *testing.T) {
	q := start(t, "llm.yaml")
	assert.Equal(t, "50 streams tokens", runRecipe(t, q, "A language model's API", `
def stream(max_tokens=1000):
    return complete("`+labKey+`", 100, max_tokens, lambda: "x" * 50)
whole = len(list(stream()))
abandoned = [stream() for _ in range(20)]
for each in abandoned:
    next(each)
crowded = outcome(next, stream())
for each in abandoned:
    each.close()
print(whole, crowded, outcome(next, stream(199_000)))`))

	const tokens = 150 + 20*101
	assert.Equal(t, []int64{21, tokens, 0, tokens * 15}, used(q, `"account": "example-lab"`))
	apptest.Eventually(t, "the usage shows the settled tokens", func() bool {
		return apptest.Decode[struct{ Units map[string]int64 }](q.API("GET /accounts/example-lab/usage", "")).Units["tokens"] == tokens
	})
}

func TestRecipeForSignInAttempts(t *testing.T) {
	assert.Equal(t, "10\n5 per-user\n50 per-address", runRecipe(t, start(t, "llm.yaml"), "Sign-in attempts", `
print(sum(sign_in("ann", "198.51.100.1", lambda: True) for _ in range(10)))
for guesses in (
    [outcome(sign_in, " Ann", f"203.0.113.{n}", lambda: False) for n in range(9)],
    [outcome(sign_in, f"user{n}", "198.51.100.1", lambda: False) for n in range(60)],
):
    print(guesses.count(False), guesses[-1])`))
}

func TestRecipeForASharedCap(t *testing.T) {
	q := start(t, "shared-cap.yaml")
	assert.Equal(t, "0 6 4", runRecipe(t, q, "A cap shared by all customers", `
print(*([outcome(admit, f"sample-{name}-main-key", 100) for _ in range(10)].count(None) for name in ("nobody", "north", "south")))`))
	for account, want := range map[string]int64{"everyone": 1000, "north": 600, "south": 400} {
		assert.Equal(t, []int64{want}, used(q, `"account": "`+account+`"`), account)
	}
}
