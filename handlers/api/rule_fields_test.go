package api_test

import (
	"encoding/json"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// firstReleaseRuleFields are the fields that every running instance understands.
var firstReleaseRuleFields = strings.Fields("name limit window algorithm burst max_delay per routes counts mode on_failure consistency")

// forEachRuleField runs a subtest with the JSON name of each field of a rule, and its edit in storedTypes.
func forEachRuleField(t *testing.T, test func(t *testing.T, name string, change edit)) {
	t.Helper()
	for field := range reflect.TypeFor[model.Rule]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		t.Run(name, func(t *testing.T) {
			change, listed := storedTypes[0].edits["Rules."+field.Name]
			require.True(t, listed, "add an edit of the field to storedTypes, in fields_test.go")
			test(t, name, change)
		})
	}
}

func normalizedPlan(t *testing.T, body string) *model.Plan {
	t.Helper()
	plan := &model.Plan{Name: "edited"}
	require.NoError(t, json.Unmarshal([]byte(body), plan))
	require.NoError(t, plan.Normalize())
	return plan
}

func TestEveryRuleFieldReachesTheLimiter(t *testing.T) {
	forEachRuleField(t, func(t *testing.T, name string, change edit) {
		if name == "included" { // It changes only alerts, pages and the bill.
			return
		}
		before, err := normalizedPlan(t, change.before).Compile(nil, nil)
		require.NoError(t, err)
		after, err := normalizedPlan(t, change.after).Compile(nil, nil)
		require.NoError(t, err)
		assert.NotEqual(t, before.Rules(), after.Rules(), "copy the field in model.Rule.limiterRule")
	})
}

func TestANewRuleFieldWaitsForOlderInstances(t *testing.T) {
	forEachRuleField(t, func(t *testing.T, name string, change edit) {
		usesFeature := len(normalizedPlan(t, change.after).Features()) > 0
		assert.Equal(t, !slices.Contains(firstReleaseRuleFields, name), usesFeature,
			"an older instance would ignore the field, so model.Plan.Features must report it")
	})
}

func TestEveryRuleFieldIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/plans.md")
	require.NoError(t, err)
	forEachRuleField(t, func(t *testing.T, name string, _ edit) {
		hasRow := strings.Contains(string(manual), "\n| `"+name+"` |") // assert.Contains would print the whole manual
		assert.True(t, hasRow, "add a row to the table of rules in docs/reference/plans.md")
	})
}

func TestEveryRuleFieldCanBeEditedInTheConsole(t *testing.T) {
	t.Parallel()
	const editor, button = "/console/plans/edited/edit", "main form button"
	q := apptest.Start(t, "")
	admin := q.SignIn("admin")
	forEachRuleField(t, func(t *testing.T, name string, change edit) {
		q.API("PUT /plans/edited", change.after)
		filledIn := admin.Get(editor).Form(button).Values
		require.Contains(t, filledIn, "rules[0]."+name, "add an input to web/consoleui/plan_fields.go")

		q.API("PUT /plans/edited", change.before).Expect(http.StatusOK)
		form := admin.Get(editor).Form(button, "do", "review")
		for input, value := range filledIn {
			if strings.HasPrefix(input, "rules[0].") && input != "rules[0].former_name" {
				form.Values[input] = value
			}
		}
		review := admin.Send(form).Expect(http.StatusOK)
		admin.Send(review.Form(button, "do", "save")).Expect(http.StatusSeeOther)
		assert.Equal(t, normalizedPlan(t, change.after).Rules, apptest.Decode[model.Plan](q.API("GET /plans/edited", "")).Rules,
			"write and read the field in handlers/console/plan_form_fill.go and plan_form_parse.go")
	})
}
