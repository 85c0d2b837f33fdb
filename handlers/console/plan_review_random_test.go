package console_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestTheReviewSaysWhatSavingDoes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: a, limit: 5000, window: 1h}, {name: b, limit: 5000, window: month}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: the-main-key-of-acme}]}]`)
			h := &history{t: t, q: q, admin: q.SignIn("admin"), random: rand.New(rand.NewPCG(seed, 12)), seen: map[string]bool{}}
			for range 30 {
				h.step()
			}
			for _, outcome := range []string{"keep", "start", "resume", "deleted", "renamed"} {
				assert.True(t, h.seen[outcome], "no change had the outcome %q", outcome)
			}
		})
	}
}

// history is a series of random changes of the plan basic, with traffic between them.
type history struct {
	t      *testing.T
	q      *apptest.Instance
	admin  *apptest.Visitor
	random *rand.Rand
	// seen has the outcomes that were both announced and observed.
	seen map[string]bool
}

// callers maps the review's name for a group of callers to the fields of their checks and to their counters.
var callers = map[string]struct{ check, usage string }{
	"for accounts": {
		`"key": "the-main-key-of-acme", "user": "u", "ip": "192.0.2.1"`, "GET /accounts/acme/keys/main/usage?user=u&ip=192.0.2.1",
	},
	"for callers without an account": {
		`"plan": "basic", "user": "u", "ip": "192.0.2.1"`, "GET /plans/basic/usage?user=u&ip=192.0.2.1",
	},
}

func pick[T string | time.Duration](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

func (h *history) step() {
	h.q.Clock.Advance(pick(h.random, time.Second, time.Second, time.Second, time.Second, 70*time.Minute, 3*time.Hour, 13*time.Hour))
	h.addOverride()
	h.sendTraffic()
	counters, overrides := h.counters(), h.overrides()

	review, renames := h.reviewRandomChange()
	require.Equal(h.t, counters, h.counters(), "a review changes nothing")
	require.Equal(h.t, overrides, h.overrides(), "a review changes nothing")
	submit(h.admin, review, "do", "save").Expect(http.StatusSeeOther)

	if !strings.Contains(review.Text(), "the same as the current version") {
		h.checkCounters(review, counters)
	}
	h.checkOverrides(review, overrides, renames)
}

func (h *history) plan() model.PlanVersion {
	return apptest.Decode[model.PlanVersion](h.q.API("GET /plans/basic", ""))
}

func (h *history) overrides() []model.Override {
	overrides, _ := model.ActiveOverrides(apptest.Decode[model.Account](h.q.API("GET /accounts/acme", "")).Overrides, h.q.Clock.Now())
	return overrides
}

// counters returns what each group of callers has used of each rule.
func (h *history) counters() map[[2]string]int64 {
	used := map[[2]string]int64{}
	for group, caller := range callers {
		usage := apptest.Decode[struct {
			Rules   []wire.Standing
			Shadows []wire.Standing `json:"shadow_rules"`
		}](h.q.API(caller.usage, "").Expect(http.StatusOK))
		for _, standing := range slices.Concat(usage.Rules, usage.Shadows) {
			used[[2]string{group, standing.Name}] = standing.Used
		}
	}
	return used
}

func (h *history) addOverride() {
	rules := h.plan().Rules
	rule, body := rules[h.random.IntN(len(rules))], `"extra": 1`
	switch {
	case rule.IsQuota():
		h.q.API("POST /accounts/acme/top-ups", `{"rule": "`+rule.Name+`", "amount": 7}`).Expect(http.StatusOK)
		return
	case rule.Algorithm != "sliding_log" && !slices.ContainsFunc(h.overrides(), func(o model.Override) bool { return o.Rule == rule.Name }):
		body = `"limit": 20000`
	}
	h.q.API("POST /accounts/acme/overrides", `{"rule": "`+rule.Name+`", `+body+`}`).Expect(http.StatusOK)
}

// sendTraffic makes checks and waits until every counter shows them, which for a synced rule needs a flush.
func (h *history) sendTraffic() {
	before := h.counters()
	amount := 2 + h.random.IntN(9)
	for _, caller := range callers {
		h.q.Check(fmt.Sprintf(`{%s, "cost": %d, "units": {"tokens": %[2]d}}`, caller.check, amount)).Expect(http.StatusOK)
	}
	h.q.Clock.Advance(time.Millisecond)
	apptest.Eventually(h.t, "the counters show the traffic", func() bool {
		for counter, used := range h.counters() {
			if used <= before[counter] {
				return false
			}
		}
		return true
	})
}

// reviewRandomChange returns the renames that it made, or nil for a rollback.
func (h *history) reviewRandomChange() (apptest.Response, map[string]string) {
	plan := h.plan()
	if plan.Version > 1 && h.random.IntN(4) == 0 {
		return h.admin.Get(fmt.Sprint(editorPage, "?version=", max(1, plan.Version-1-h.random.Int64N(3)))).Expect(http.StatusOK), nil
	}
	for {
		var rules []map[string]string
		for _, rule := range plan.Rules {
			rules = append(rules, map[string]string{
				"former_name": rule.Name, "name": rule.Name, "limit": strconv.FormatInt(rule.Limit, 10), "window": string(rule.Window), "unit": "tokens",
				"algorithm": string(rule.Algorithm), "per": string(rule.Per), "counts": strings.Replace(rule.Counts, "tokens", "unit", 1),
				"mode": string(rule.Mode), "consistency": string(rule.Consistency),
			})
		}
		for range 1 + h.random.IntN(3) {
			rules = h.change(rules)
		}
		fields, renames := []string{"do", "review", "version", fmt.Sprint(plan.Version)}, map[string]string{}
		for i, rule := range rules {
			renames[rule["former_name"]] = rule["name"]
			for name, value := range rule {
				fields = append(fields, model.ItemPath("rules", i)+"."+name, value)
			}
		}
		if review := h.admin.Post(editorPage, fields...); review.Status != http.StatusUnprocessableEntity {
			return review.Expect(http.StatusOK), renames
		}
	}
}

func (h *history) change(rules []map[string]string) []map[string]string {
	choices := map[string][]string{
		"name": {"a", "b", "c", "d"}, "limit": {"4000", "5000"}, "window": {"1h", "2h", "day", "month"}, "per": {"key", "account", "user", "ip"},
		"algorithm": {"fixed_window", "sliding_window", "sliding_log", "token_bucket", "concurrency"},
		"counts":    {"cost", "requests", "unit"}, "mode": {"enforce", "shadow"}, "consistency": {"exact", "synced", "divided"},
	}
	i := h.random.IntN(len(rules))
	switch field := pick(h.random, append(slices.Sorted(maps.Keys(choices)), "name", "consistency", "consistency", "add", "remove")...); field {
	case "add":
		return append(rules, map[string]string{"name": pick(h.random, choices["name"]...), "limit": "5000", "window": "1h", "per": pick(h.random, "key", "ip")})
	case "remove":
		if len(rules) > 1 {
			return slices.Delete(rules, i, i+1)
		}
	default:
		rules[i][field] = pick(h.random, choices[field]...)
	}
	return rules
}

var counterSentence = regexp.MustCompile(`<li>Counters that (keep|start|resume)([^:]*): ([^<]*)\.</li>`)

func (h *history) checkCounters(review apptest.Response, before map[[2]string]int64) {
	after := h.counters()
	for _, said := range counterSentence.FindAllStringSubmatch(review.Body, -1) {
		outcome, qualifiers := said[1], said[2]
		for group := range callers {
			if strings.Contains(qualifiers, ", for ") && !strings.Contains(qualifiers, group) {
				continue
			}
			for rule := range strings.SplitSeq(said[3], ", ") {
				counter := [2]string{group, rule}
				require.Contains(h.t, after, counter, review.Text())
				switch outcome {
				case "keep":
					require.Equal(h.t, before[counter], after[counter], "%s: %s", counter, review.Text())
				case "start":
					require.Zero(h.t, after[counter], "%s: %s", counter, review.Text())
				}
				h.seen[outcome] = h.seen[outcome] || outcome != "resume" || after[counter] > 0
				delete(after, counter)
			}
		}
	}
	require.Empty(h.t, after, "the review leaves these counters out: %s", review.Text())
}

var lossLine = regexp.MustCompile(`acme</a>: ([^<]*) is <strong>(deleted|cut to ([\d,]+))`)

// checkOverrides applies the review's list to the former overrides, and expects the present ones.
func (h *history) checkOverrides(review apptest.Response, want []model.Override, renames map[string]string) {
	plan, got := h.plan(), h.overrides()
	for _, said := range lossLine.FindAllStringSubmatch(review.Body, -1) {
		i := slices.IndexFunc(want, func(o model.Override) bool { return o.String() == said[1] })
		require.GreaterOrEqual(h.t, i, 0, "there was no %s", said[1])
		if said[2] == "deleted" {
			want, h.seen["deleted"] = slices.Delete(want, i, i+1), true
		} else if want[i].Limit != nil { // an extra stays as it is written
			limit, err := model.ParseAmount(said[3])
			require.NoError(h.t, err)
			want[i].Limit = &limit
		}
	}
	require.Len(h.t, got, len(want), review.Text())
	renamed := 0
	for i := range want {
		name := got[i].Rule
		if renames != nil {
			name = cmp.Or(renames[want[i].Rule], want[i].Rule)
		}
		if name != want[i].Rule {
			renamed, h.seen["renamed"] = renamed+1, true
		}
		want[i].Rule = name
		require.Equal(h.t, want[i], got[i], review.Text())
		require.NotNil(h.t, plan.Rule(name))
	}
	assert.Equal(h.t, renamed > 0, strings.Contains(review.Text(), fmt.Sprintf("to its new name: %d.", renamed)), review.Text())
}
