package configfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

const clean = `plans:
  - name: basic
    description: Café 😀
    listed: true
    max_keys: 5
    rules:
      - {name: links, limit: 10000, window: 1m, algorithm: token_bucket, routes: ["POST /links"]}
accounts:
  - name: acme
    plan: basic
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := configfile.Parse([]byte(clean))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	const asJSON = `{"plans": [{"name": "basic", "description": "Caf\u00e9 \ud83d\ude00", "listed": true, "maxKeys": 5.0,
	"rules": [{"name": "links", "limit": 1e4, "window": "60s", "algorithm": "token_bucket", "routes": ["POST \/links"]}]}],
	"accounts": [{"name": "acme", "plan": "basic"}]}`

	for name, text := range map[string]string{
		"Windows":         "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          utf16,
		"JSON":            asJSON,
		"JSON with a BOM": "\ufeff" + asJSON,
		"JSON in tabs":    "\n\t" + asJSON + "\n\t",
		"markers":         "# title\n---\n\n" + clean + "  -\n---\n",
		"spellings": strings.NewReplacer("max_keys", "Max-Keys", "true", "Yes", "10000", `"10,000"`, "1m", "1 Minute",
			"token_bucket", "Token Bucket", `["POST /links"]`, "POST /links").Replace(clean),
		"merges": strings.Replace(clean, "{name: links,", "{<<: {name: other, limit: 1}, name: links,", 1),
	} {
		got, err := configfile.Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, resolved(t, want), resolved(t, got), name)
	}
}

// resolved returns a file's config with its plans as they would be stored.
func resolved(t *testing.T, file *configfile.File) model.Config {
	t.Helper()
	config := file.Config
	config.Plans = nil
	for _, input := range file.Plans {
		plan, err := input.Resolve(model.DefaultCurrency)
		require.NoError(t, err)
		config.Plans = append(config.Plans, plan.AsInput())
	}
	return config
}

func TestErrorsNameTheLineTheFieldAndTheFix(t *testing.T) {
	for _, c := range []struct{ replace, with, want string }{
		{"limit:", "limt:", `line 7: plans[0].rules[0]: unknown field "limt"; did you mean "limit"?`},
		{"limit: 10000, ", "", "line 7: plans[0].rules[0].limit: is required"},
		{"10000", "10,000", "line 7: plans[0].rules[0]: a comma inside braces ends the value"},
		{"10000", "10.000", "line 7: plans[0].rules[0].limit: 10.000 could be a decimal"},
		{"1m", "60", `line 7: plans[0].rules[0].window: must be a number with a unit`},
		{"1m", "367d", "window: must be at most 366 days"},
		{"1m", "month", "algorithm: must be fixed_window for a calendar day or month"},
		{"token_bucket", "gcra", "algorithm: must be one of sliding_window,"},
		{"token_bucket", "sliding_window, burst: 5", "burst: needs the algorithm token_bucket"},
		{"token_bucket", "concurrency", "window: must be left out for concurrency"},
		{"window: 1m, algorithm: token_bucket", "algorithm: concurrency, counts: tokens", "counts: must be requests for concurrency"},
		{"window:", "mode: dark, window:", `mode: must be enforce or shadow, not "dark"`},
		{"window:", "on_failure: retry, window:", "on_failure: must be one of open, closed, local"},
		{"window:", "consistency: loose, window:", `consistency: must be one of exact, synced, divided, not "loose"`},
		{"POST /links", "/links/:id", `line 7: plans[0].rules[0].routes[0]: may use "{name}"`},
		{"listed: true", "listed: maybe", "line 4: plans[0].listed: must be true or false"},
		{"listed: true", "max_keys: 1", "line 5: plans[0].max_keys: is also set on line 4"},
		{"listed: true", "upgrade_url: javascript:alert(1)", "line 4: plans[0].upgrade_url: must be a full address"},
		{"accounts:", "  - name: BASIC\naccounts:", `line 8: plans[1].name: "BASIC" appears twice`},
		{"accounts:", "---\naccounts:", "a second document starts here"},
		{"accounts:", "customers:", `line 8: unknown field "customers"; the fields here are settings, plans, networks, accounts`},
		{"  - name: acme\n    plan: basic", "  acme: {plan: basic}", "line 9: accounts: must be a list"},
		{"    plan: basic", "\tplan: basic", "indent with spaces"},
		{"plans:", "```yaml\nplans:", "line 1: not valid YAML or JSON: found character"},
		{"name: basic", "name:\u00a0basic", "a no-break space follows a colon"},
		{"Café", "Caf\xe9", "save the file as UTF-8"},
		{clean, "# nothing\n", "the file is empty"},
		{"plan: basic", "plan: *basic", `line 10: not valid YAML or JSON: unknown anchor "basic"`},
		{"plan: basic", "<<: basic", `line 9: accounts[0]: "<<" must be followed by fields`},
		{"plan: basic", "keys: [{name: a}, {name: A}]", `line 10: accounts[0].keys[1].name: "A" appears twice`},
		{clean, "", "the file is empty"},
		{clean, "plans: &p [*p]", "an alias cannot be used inside its own anchor"},
	} {
		_, err := configfile.Parse([]byte(strings.Replace(clean, c.replace, c.with, 1)))
		require.ErrorContains(t, err, c.want)
	}
}

func TestAMistypedSecretIsNotRepeated(t *testing.T) {
	_, err := configfile.Parse([]byte("accounts: [{name: a, keys: [{name: k, secret:a-very-secret-value}]}]"))
	require.ErrorContains(t, err, `a field is missing its ": "`)
	assert.NotContains(t, err.Error(), "very-secret")
}

func TestExportedTextReadsBack(t *testing.T) {
	want, err := configfile.Parse([]byte(`plans: [{name: "no", description: "a\uFEFFb\u2028<c> 😀"}]` + "\naccounts: []"))
	require.NoError(t, err)
	text, err := configfile.Format(want.Config)
	require.NoError(t, err)
	got, err := configfile.Parse(text)
	require.NoError(t, err)
	assert.Equal(t, want.Config, got.Config)
}
