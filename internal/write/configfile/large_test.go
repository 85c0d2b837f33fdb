package configfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// numbered repeats text count times, and replaces each "N" with the index of the repetition.
func numbered(count int, text string) string {
	var out strings.Builder
	for n := range count {
		out.WriteString(strings.ReplaceAll(text, "N", fmt.Sprint(n)))
	}
	return out.String()
}

// longFile has lists that are long enough to be parsed in several chunks. Account N is on line 2+2N.
var longFile = "accounts:\n" + numbered(2000, "- &aN {name: aN, plan: pN,\n   time_zone: UTC}\n") +
	"- <<: [{name: first}, *a7, *a1999]\n" +
	"  keys: &keys [" + numbered(2000, "{name: kN}, ") + "\n    {name: &last last}]\n" +
	"- {name: second, plan: *last, keys: *keys}\n" +
	"plans: [{name: *last}]\n"

func TestAnchorsAndMergesReachAcrossALongFile(t *testing.T) {
	file, err := configfile.Parse([]byte(longFile))
	require.NoError(t, err)
	require.Len(t, file.Accounts, 2002)
	first, second := file.Accounts[2000], file.Accounts[2001]
	assert.Equal(t, []string{"first", "p7", "UTC"}, []string{first.Name, first.Plan.Value, first.TimeZone.Value})
	assert.Len(t, first.Keys, 2001)
	assert.Equal(t, first.Keys, second.Keys)
	assert.Equal(t, []string{"last", "last"}, []string{second.Plan.Value, file.Plans[0].Name})
}

func TestErrorsInALongFileNameTheirLine(t *testing.T) {
	for _, c := range []struct{ replace, with, want string }{
		{"plan: p1500,", "plna: p1500,", `line 3002: accounts[1500]: unknown field "plna"`},
		{"name: a1500,", "name: a3,", `line 3002: accounts[1500].name: "a3" appears twice`},
		{"plan: p1500,", "plan: @p,", "line 3002: not valid YAML or JSON: found character"},
		{"plan: p1500,", `plan: "p,`, "line 3002: not valid YAML or JSON"},
		{"- &a1500 {", "- &a1500 {{", "line 3003: not valid YAML or JSON: did not find expected"},
		{"name: second", "name: a b", "line 4005: accounts[2001].name: must be 1 to 64"},
	} {
		_, err := configfile.Parse([]byte(strings.Replace(longFile, c.replace, c.with, 1)))
		require.ErrorContains(t, err, c.want)
	}

	file, err := configfile.Parse([]byte(longFile))
	require.NoError(t, err)
	for field, line := range map[string]int{"accounts[1500].time_zone": 3003, "accounts[2000].plan": 16, "accounts[2001].keys[2000].budget": 4004} {
		assert.Equal(t, model.Problems{{Field: field, Line: line}}, file.Locate(model.Invalid(field, "")))
	}
}

func TestLimits(t *testing.T) {
	var merges strings.Builder
	merges.WriteString("accounts:\n- &a0 {name: a}\n")
	for level := range 30 {
		fmt.Fprintf(&merges, "- &a%d {name: a%[1]d, <<: [*a%d, *a%[2]d]}\n", level+1, level)
	}
	longText := strings.Repeat("x", 60_000)
	for want, text := range map[string]string{
		"larger than 64 MiB":                   "accounts: [{name: a, plan: &p " + longText + "}," + numbered(1200, "{name: aN, plan: *p},") + "]",
		"merges more than 10,000 fields":       merges.String(),
		"nested more than 100 deep":            strings.Repeat("- ", 200),
		"outside any list":                     "accounts:\n" + numbered(20_000, "  aN: {plan: p}\n"),
		"is far too long":                      "plans: [{name: " + longText + longText + "}]",
		"routes: has over 1,000 items":         "plans: [{name: p, rules: [{name: r, limit: 1, routes: [" + strings.Repeat("/a,", 1001) + "]}]}]",
		"rules: at most 32 rules are allowed":  "plans: [{name: p, rules: [" + strings.Repeat("{name: r, limit: 1},", 33) + "]}]",
		"costs: at most 256 costs are allowed": "plans: [{name: p, costs: [" + strings.Repeat("{route: /, cost: 1},", 257) + "]}]",
	} {
		_, err := configfile.Parse([]byte(text))
		require.ErrorContains(t, err, want)
	}
}

func TestALongValueIsTruncatedInErrors(t *testing.T) {
	rule := "{name: r, limit: 1, window: 1m, algorithm: " + strings.Repeat("x", 60_000) + "}"
	_, err := configfile.Parse([]byte("plans: [" + numbered(30, "{name: pN, rules: ["+rule+"]},") + "]"))
	require.ErrorContains(t, err, "plans[19].rules[0].algorithm: must be one of")
	assert.Less(t, len(err.Error()), 10_000)
}

func TestASyntaxErrorNamesItsOwnLine(t *testing.T) {
	const inYAML, inJSON = "  - name: a%d\n    plan: p\n", "  {\"name\": \"a%d\",\n   \"plan\": \"p\"},\n"
	for _, items := range []int{0, 1, 40, 5000} {
		for _, c := range []struct{ head, item, faulty, tail string }{
			{"accounts:\n", inYAML, "  - name: b\n   plan: p\n", ""},
			{"accounts:\n", inYAML, "  - name: b\n    keys: [{name: k}\n", ""},
			{"accounts:\n", inYAML, "  - name: b\n    keys: [/users/{id}]\n", ""},
			{"{\"accounts\": [\n", inJSON, "  {\"name\": \"b\",\n   \"plan\": \"p\"}\n", "  {\"name\": \"c\"}]}"},
		} {
			text := []byte(c.head)
			for n := range items {
				text = fmt.Appendf(text, c.item, n)
			}
			text = append(text, c.faulty...)
			for n := range items {
				text = fmt.Appendf(text, c.item, items+n)
			}
			_, err := configfile.Parse(append(text, c.tail...))
			assert.ErrorContains(t, err, fmt.Sprintf("line %d: not valid YAML or JSON", 2*items+3), c.faulty)
		}
	}
}
