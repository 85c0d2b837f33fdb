package api_test

import (
	"cmp"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func startWithOneOfEach(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 5, window: month}]}]
accounts: [{name: acme, plan: basic, keys: [{name: main}]}]`,
		func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
	q.API("POST /webhooks", `{"name": "desk", "url": "http://127.0.0.1"}`).Expect(http.StatusCreated)
	return q
}

func TestNoWriteIgnoresAStaleIfMatch(t *testing.T) {
	q := startWithOneOfEach(t)
	names := strings.NewReplacer("/api/v1", "", ":account", "acme", ":key", "main", ":plan", "basic", ":rule", "monthly", ":webhook", "desk")
	bodies := map[string]string{
		"POST /config/apply":                  "plans: []",
		"POST /accounts/acme/overrides":       `{"rule": "monthly", "extra": 1}`,
		"POST /accounts/acme/top-ups":         `{"rule": "monthly", "amount": 1}`,
		"PUT /accounts/acme/counters/monthly": `{"used": 1}`,
		"PUT /plans/basic/counters/monthly":   `{"used": 1, "user": "ann"}`,
	}
	before, writes := latestAuditEntry(q), 0
	for _, route := range q.Routes() {
		if !strings.Contains(route, " /api/v1/") || strings.HasPrefix(route, "GET ") || strings.HasSuffix(route, "/preview") {
			continue
		}
		route = names.Replace(route)
		response := q.API(route, cmp.Or(bodies[route], "{}"), `If-Match: "stale"`)
		assert.Equal(t, http.StatusPreconditionFailed, response.Status, "%s: %s", route, response.Body)
		writes++
	}
	assert.Greater(t, writes, 25)
	assert.Equal(t, before, latestAuditEntry(q))
}

func TestSettingsAndWebhooksHaveAnETag(t *testing.T) {
	q := startWithOneOfEach(t)
	for path, bodies := range map[string][2]string{
		"/settings":      {`{"product_name": "Mine"}`, `{"refusal_minutes": 9}`},
		"/webhooks/desk": {`{"url": "http://127.0.0.1/mine"}`, `{"url": "http://127.0.0.1/theirs"}`},
	} {
		read := q.API("GET "+path, "").Header.Get("ETag")
		require.NotEmpty(t, read)
		q.API("POST /accounts/acme/portal-links", "").Expect(http.StatusCreated) // a portal link changes neither ETag
		saved := q.API("PATCH "+path, bodies[0], "If-Match: "+read).Expect(http.StatusOK).Header.Get("ETag")

		q.API("PATCH "+path, bodies[1], "If-Match: "+read).Expect(http.StatusPreconditionFailed)
		assert.Equal(t, saved, q.API("GET "+path, "").Header.Get("ETag"))
		q.API("PATCH "+path, bodies[1], "If-Match: "+saved).Expect(http.StatusOK)
	}
}

func TestAPortalLinkLeavesTheConfigsETag(t *testing.T) {
	q := startWithOneOfEach(t)
	read := q.API("GET /config", "").Header.Get("ETag")
	q.API("POST /accounts/acme/portal-links", "").Expect(http.StatusCreated)
	q.API("POST /config/apply", "plans: [{name: mine}]", "If-Match: "+read).Expect(http.StatusOK)
	q.API("POST /config/apply", "plans: [{name: theirs}]", "If-Match: "+read).Expect(http.StatusPreconditionFailed)
}

func TestAStaleFormChangesNoSettingsOrWebhook(t *testing.T) {
	q := startWithOneOfEach(t)
	admin := q.SignIn("admin")
	for _, c := range []struct {
		page, route, theirs string
		fields              []string
	}{
		{"/console/settings", "PATCH /settings", `{"product_name": "Theirs"}`, []string{"product_name", "Mine"}},
		{"/console/events/thresholds", "PATCH /settings", `{"refusal_minutes": 9}`, []string{"refusal_percent", "1", "refusal_minutes", "1"}},
		{"/console/webhooks/desk/edit", "PATCH /webhooks/desk", `{"url": "http://127.0.0.1/theirs"}`, []string{"url", "http://127.0.0.1/mine"}},
	} {
		opened := revisionIn(t, admin.Get(c.page))
		q.API(c.route, c.theirs).Expect(http.StatusOK)
		refused := admin.Post(c.page, append(c.fields, "revision", opened)...).Expect(http.StatusPreconditionFailed)
		admin.Post(c.page, append(c.fields, "revision", revisionIn(t, refused))...).Expect(http.StatusSeeOther)
	}
}

var revisionField = regexp.MustCompile(`name="revision" value="([^"]+)"`)

func revisionIn(t *testing.T, form apptest.Response) string {
	t.Helper()
	field := revisionField.FindStringSubmatch(form.Body)
	require.NotNil(t, field, form.Body)
	return html.UnescapeString(field[1])
}
