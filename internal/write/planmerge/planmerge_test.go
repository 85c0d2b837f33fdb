package planmerge_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
	"github.com/quotaline/quotaline/internal/write/planmerge"
)

func TestMergingPlans(t *testing.T) {
	const (
		a, b, c = "{name: a, limit: 1, window: 1m}", "{name: b, limit: 2, window: 1m}", "{name: c, limit: 3, window: 1m}"
		d, e    = "{name: d, limit: 4, window: 1m}", "{name: e, limit: 5, window: 1m}"
		x, y, z = "{route: /x, cost: 1}", "{route: /y, cost: 2}", "{route: /z, cost: 3}"
	)
	rules := func(list ...string) string { return "rules: [" + strings.Join(list, ", ") + "]" }
	costs := func(list ...string) string { return "costs: [" + strings.Join(list, ", ") + "]" }
	for name, test := range map[string]struct {
		base, theirs, mine, want string
		renames                  model.Renames
		formerNames              []string
		conflicts                []planmerge.Conflict
	}{
		"different rules": {
			base: rules(a, b), theirs: rules("{name: a, limit: 10, window: 1m}", b), mine: rules(a, "{name: b, limit: 20, window: 1m}"),
			want: rules("{name: a, limit: 10, window: 1m}", "{name: b, limit: 20, window: 1m}"), formerNames: []string{"a", "b"},
		},
		"different fields of a rule": {
			base: rules(a), theirs: rules("{name: a, limit: 10, window: 1m}"), mine: rules("{name: a, limit: 1, window: 1m, routes: [/x]}"),
			want: rules("{name: a, limit: 10, window: 1m, routes: [/x]}"), formerNames: []string{"a"},
		},
		"the same field": {
			base: rules(a), theirs: rules("{name: a, limit: 1000, window: 1h}"), mine: rules("{name: a, limit: 20, window: 1m}"),
			want: rules("{name: a, limit: 20, window: 1h}"), formerNames: []string{"a"},
			conflicts: []planmerge.Conflict{{Field: "rule a, limit", Theirs: "1,000", Mine: "20"}},
		},
		"fields that do not go together": {
			base: rules(a), theirs: rules("{name: a, limit: 1, window: 1m, algorithm: sliding_log}"), mine: rules("{name: a, limit: 20000, window: 1m}"),
			want: rules("{name: a, limit: 20000, window: 1m}"), formerNames: []string{"a"},
			conflicts: []planmerge.Conflict{{
				Field: "rule a", Theirs: "1 request a minute per key (sliding log)", Mine: "20,000 requests a minute per key (sliding window)",
			}},
		},
		"the plan's own fields": {
			base: "max_keys: 1", theirs: "max_keys: 2, listed: true", mine: "max_keys: 3, description: Mine",
			want: "max_keys: 3, listed: true, description: Mine", conflicts: []planmerge.Conflict{{Field: "max keys", Theirs: "2", Mine: "3"}},
		},
		"additions and removals": {
			base: rules(a, b, c), theirs: rules(b, c, d), mine: rules(a, c, e), want: rules(c, d, e), formerNames: []string{"c", "d", ""},
		},
		"the same addition": {base: rules(a), theirs: rules(a, b), mine: rules(a, b), want: rules(a, b), formerNames: []string{"a", "b"}},
		"I remove what they changed": {
			base: rules(a, b), theirs: rules("{name: a, limit: 10, window: 1m}", b), mine: rules(b), want: rules(b), formerNames: []string{"b"},
			conflicts: []planmerge.Conflict{{Field: "rule a", Theirs: "10 requests a minute per key (sliding window)"}},
		},
		"I change what they removed": {
			base: rules(a, b), theirs: rules(b), mine: rules("{name: a, limit: 10, window: 1m}", b),
			want: rules("{name: a, limit: 10, window: 1m}", b), formerNames: []string{"", "b"},
			conflicts: []planmerge.Conflict{{Field: "rule a", Mine: "10 requests a minute per key (sliding window)"}},
		},
		"I rename what they changed": {
			base: rules(a), theirs: rules("{name: a, limit: 10, window: 1m}"), mine: rules("{name: new, limit: 1, window: 1m}"), renames: model.Renames{"a": "new"},
			want: rules("{name: new, limit: 10, window: 1m}"), formerNames: []string{"a"},
		},
		"I change what they renamed": {
			base: rules(a), theirs: rules("{name: new, limit: 1, window: 1m}"), mine: rules("{name: a, limit: 10, window: 1m}"),
			want: rules("{name: new, limit: 10, window: 1m}"), formerNames: []string{"new"},
		},
		"the same rename": {
			base: rules(a), theirs: rules("{name: new, limit: 9, window: 1m}"), mine: rules("{name: new, limit: 1, window: 1h}"), renames: model.Renames{"a": "new"},
			want: rules("{name: new, limit: 9, window: 1h}"), formerNames: []string{"new"},
		},
		"different renames": {
			base: rules(a), theirs: rules("{name: one, limit: 1, window: 1m}"), mine: rules("{name: two, limit: 1, window: 1m}"), renames: model.Renames{"a": "two"},
			want: rules("{name: two, limit: 1, window: 1m}"), formerNames: []string{"one"},
			conflicts: []planmerge.Conflict{{Field: "rule two, name", Theirs: "one", Mine: "two"}},
		},
		"their order": {base: rules(a, b), theirs: rules(b, a), mine: rules(a, c, b), want: rules(b, a, c), formerNames: []string{"b", "a", ""}},
		"my order":    {base: rules(a, b), theirs: rules(c, a, b), mine: rules(b, a), want: rules(c, b, a), formerNames: []string{"c", "b", "a"}},
		"different orders": {
			base: costs(x, y, z), theirs: costs(y, x, z), mine: costs(x, z, y), want: costs(x, z, y),
			conflicts: []planmerge.Conflict{{Field: "order of costs", Theirs: "route /y, route /x, route /z", Mine: "route /x, route /z, route /y"}},
		},
		"costs": {base: costs(x, y), theirs: costs(z, x, y), mine: costs(x, "{route: /y, cost: 9}"), want: costs(z, x, "{route: /y, cost: 9}")},
		"different units of a price, and prepaid": {
			base:   "prices: [{when: {model: a}, per_million: {in: $1, out: $2}}]",
			theirs: "prepaid: true, prices: [{when: {model: a}, per_million: {in: $5, out: $2}}]",
			mine:   "prices: [{when: {model: a}, each: $0.01, per_million: {in: $1, out: $6}}]",
			want:   "prepaid: true, prices: [{when: {model: a}, each: $0.01, per_million: {in: $5, out: $6}}]",
		},
		"the same price": {
			base: "prices: [{route: /x, each: $1}]", theirs: "prices: [{route: /x, each: $2}]", mine: "prices: [{route: /x, each: $2.50}]",
			want: "prices: [{route: /x, each: $2.50}]", conflicts: []planmerge.Conflict{{Field: "price on /x, each", Theirs: "$2", Mine: "$2.50"}},
		},
		"their price for everything stays last": {
			base: "", theirs: "prices: [{each: $1}]", mine: "prices: [{route: /x, each: $2}]", want: "prices: [{route: /x, each: $2}, {each: $1}]",
		},
		"I remove the prices that they add to": {
			base: "prices: [{each: $1}]", theirs: "prices: [{route: /x, each: $2}, {each: $1}]", mine: "", want: "prices: [{route: /x, each: $2}]",
		},
		"limits by value": {
			base:        "prices: [{each: $1}], " + rules("{name: a, limit: $1, window: day, counts: spend, by: m, limits: {x: $1, y: $1, z: $1}}"),
			theirs:      "prices: [{each: $1}], " + rules("{name: a, limit: $1, window: day, counts: spend, by: m, limits: {w: $4, x: $2, z: $1}}"),
			mine:        "prices: [{each: $1}], " + rules("{name: a, limit: $1, window: day, counts: spend, by: m, limits: {y: $1, z: $3}}"),
			want:        "prices: [{each: $1}], " + rules("{name: a, limit: $1, window: day, counts: spend, by: m, limits: {w: $4, z: $3}}"),
			formerNames: []string{"a"}, conflicts: []planmerge.Conflict{{Field: "rule a, limits, x", Theirs: "$2"}},
		},
		"two prices for a new route": {
			base: costs(), theirs: costs(x), mine: costs("{route: /x, cost: 9}"), want: costs("{route: /x, cost: 9}"),
			conflicts: []planmerge.Conflict{{Field: "route /x", Theirs: "costs 1", Mine: "costs 9"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			merge := planmerge.Merge(parsePlan(t, test.base), parsePlan(t, test.theirs), parsePlan(t, test.mine), test.renames)
			assert.Equal(t, planmerge.Result{Plan: *parsePlan(t, test.want), FormerNames: test.formerNames, Conflicts: test.conflicts}, merge)
		})
	}
}

func parsePlan(t *testing.T, fields string) *model.Plan {
	t.Helper()
	file, err := configfile.Parse([]byte("plans: [{name: plan, " + fields + "}]"))
	require.NoError(t, err)
	plan, err := file.Plans[0].Resolve(model.DefaultCurrency)
	require.NoError(t, err)
	return &plan
}
