package console_test

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/write/starter"
)

func startEmpty(t *testing.T) (*apptest.Instance, *apptest.Visitor) {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, "")
	return q, q.SignIn("admin")
}

func templateForm(admin *apptest.Visitor, id string) apptest.Form {
	return admin.Get("/console").Form("#template-" + id + " button")
}

// runSnippet runs the snippet that a page shows for a language, and returns what it prints.
func runSnippet(t *testing.T, page apptest.Response, language string) string {
	t.Helper()
	interpreters := map[string]string{"curl": "sh", "Node.js": "node", "Python": "python3"}
	command := exec.CommandContext(t.Context(), interpreters[language])
	command.Env = append(os.Environ(), "no_proxy=*")
	command.Stdin = strings.NewReader(page.Find(`[data-language="` + language + `"] code`).Text())
	out, err := command.Output()
	require.NoError(t, err, language)
	return string(out)
}

func TestEveryTemplateLeadsToAFirstRequest(t *testing.T) {
	t.Parallel()
	// Each has a text of its card, and a part of an API answer after three requests.
	want := map[string]struct{ card, route, answer string }{
		"free-and-pro": {"pro: 1,000,000 requests a month per account", "GET /accounts/example/usage", `"used":3,"remaining":997`},
		"tokens":       {"10,000 tokens a minute per account", "GET /accounts/example/usage", `"tokens":3600`},
		"prepaid":      {"Requests cost €0.01 each", "GET /accounts/example/balance", `"balance":9970000`},
		"by-address":   {"60 requests a minute per address", "GET /plans/public/usage", `"allowed":3`},
	}
	for _, template := range starter.Templates {
		t.Run(template.ID, func(t *testing.T) {
			q, admin := startEmpty(t)
			require.Contains(t, want, template.ID)
			q.API("PATCH /settings", `{"currency": "EUR"}`).Expect(http.StatusOK)
			assert.Contains(t, textOf(admin.Get("/console"), "#template-"+template.ID), want[template.ID].card)

			page := admin.Send(templateForm(admin, template.ID)).Expect(http.StatusOK)
			arrival := page.Find("#arrival").AttrOr("data-url", "")
			assert.Empty(t, admin.Get(arrival).Expect(http.StatusOK).Body)
			assert.Contains(t, textOf(admin.Get("/console"), "#first-steps"), "curl -i")
			admin.Get(page.Find("#next").AttrOr("href", "")).Expect(http.StatusOK)

			for _, language := range []string{"curl", "Node.js", "Python"} {
				assert.Regexp(t, `^(HTTP/1.1 )?200 `, runSnippet(t, page, language), language)
			}
			assert.Contains(t, q.API(want[template.ID].route, "").Body, want[template.ID].answer)
			apptest.Eventually(t, "it has arrived", func() bool { return strings.Contains(admin.Get(arrival).Text(), "arrived, and was allowed") })
			awaitAttention(t, admin, "All is well")
			assert.Zero(t, admin.Get("/console").Find("#first-steps, #templates").Length())
		})
	}
}

func TestATemplateIsAppliedOnceHoweverOftenItIsSent(t *testing.T) {
	q, admin := startEmpty(t)
	form, otherTab := templateForm(admin, "prepaid"), templateForm(admin, "tokens")
	atPeer := *admin
	atPeer.At = q.Peer()

	secrets := make([]string, 3)
	var atOnce sync.WaitGroup
	for i, tab := range []*apptest.Visitor{admin, &atPeer} {
		atOnce.Go(func() { secrets[i] = tab.Send(form).Find("#secret code").Text() })
	}
	atOnce.Wait()
	secrets[2] = admin.Send(form).Find("#secret code").Text()
	assert.Equal(t, []string{secrets[0], secrets[0], secrets[0]}, secrets)
	q.Do("GET /check", "", "X-API-Key: "+secrets[0]).Expect(http.StatusOK)

	assert.Contains(t, admin.Send(otherTab).Expect(http.StatusConflict).Text(), "this one has a plan now")
	assert.Equal(t, []string{"plan", "account", "key", "credit"},
		testenv.Query[string](t, q.Config.DatabaseURL, "SELECT kind FROM audit WHERE kind <> 'operator' ORDER BY id"))
	assert.Equal(t, []bool{false},
		testenv.Query[bool](t, q.Config.DatabaseURL, "SELECT bool_or(position('"+secrets[0]+"'::bytea IN answer) > 0) FROM idempotency_records"))
}

func TestATemplateThatFailsCreatesNothing(t *testing.T) {
	q, admin := startEmpty(t)
	q.API("POST /tokens", `{"name": "`+starter.TokenName+`", "role": "viewer"}`).Expect(http.StatusCreated)
	assert.Contains(t, admin.Send(templateForm(admin, "tokens")).Expect(http.StatusConflict).Text(), `A token named "example-backend" already exists`)
	admin.Post("/console/first-run", "template", "unknown").Expect(http.StatusNotFound)

	// The credit is the last thing that a template stores.
	testenv.Execute(t, q.Config.DatabaseURL, "ALTER TABLE credits ADD CHECK (false)")
	assert.GreaterOrEqual(t, admin.Post("/console/first-run", "template", "prepaid").Status, http.StatusInternalServerError)
	assert.Equal(t, []int64{0}, testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT (SELECT count(*) FROM plans) + (SELECT count(*) FROM accounts)"))
}

func TestAViewerOfAnEmptyInstallationIsOfferedNothing(t *testing.T) {
	q, _ := startEmpty(t)
	viewer := q.SignIn("viewer")
	assert.Contains(t, viewer.Get("/console").Text(), "No plans yet")
	assert.Zero(t, viewer.Get("/console").Find("main form[method=post], #next-step").Length())

	q.Apply("plans: [{name: basic}]")
	assert.Contains(t, textOf(viewer.Get("/console"), "#first-steps"), "Add an account and a key")
	assert.Zero(t, viewer.Get("/console").Find("#first-steps a").Length())
}
