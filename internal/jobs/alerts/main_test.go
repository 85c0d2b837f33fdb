package alerts_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	byMain  = `{"key": "the-main-key-of-acme"}`
	bySpare = `{"key": "the-spare-key-of-acme"}`
)

// start starts an instance whose account acme has the keys main and spare, on a
// plan with those rules. Its webhooks may reach the test's own receivers.
func start(t *testing.T, rules string) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
plans:
  - {name: basic, rules: [`+rules+`]}
  - {name: pro, listed: true}
  - {name: canary, rules: [{name: once, limit: 1, window: day}]}
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: the-main-key-of-acme}, {name: spare, secret: the-spare-key-of-acme}]}`,
		func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
}

// eventsOf returns an account's events, oldest first.
func eventsOf(q *apptest.Instance, account string) []model.Event {
	events := apptest.Decode[report.List[model.Event]](q.API("GET /accounts/"+account+"/events", "").Expect(http.StatusOK)).Items
	slices.Reverse(events)
	return events
}

// awaitScan waits until all earlier checks have been scanned, and returns the summaries of acme's
// events. It detects the scan by making a new account raise an event.
func awaitScan(t *testing.T, q *apptest.Instance) (summaries []string) {
	t.Helper()
	canary := model.NewSecret("canary-")
	q.API("POST /accounts", `{"name": "`+canary+`", "plan": "canary"}`).Expect(http.StatusCreated)
	q.Check(`{"account": "` + canary + `"}`).Expect(http.StatusOK)
	apptest.Eventually(t, "a scan has run", func() bool { return len(eventsOf(q, canary)) > 0 })
	for _, event := range eventsOf(q, "acme") {
		summaries = append(summaries, event.Data.Summary)
	}
	return summaries
}
