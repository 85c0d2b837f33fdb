package check_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestWhatCountsAsAMisconfiguredGateway(t *testing.T) {
	direct := start(t, "name: links, limit: 100, window: 1h, routes: [/links, '* /pages']")
	direct.Apply(edge)
	proxied := direct.Peer(func(i *apptest.Instance) { i.Config.TrustedProxies = []string{"127.0.0.1"} })
	const route, client = "X-Forwarded-Uri: /links", "X-Forwarded-For: 198.51.100.7"

	counts := map[*apptest.Instance]map[model.WarningKind]int{direct: {}, proxied: {}}
	for _, c := range []struct {
		q       *apptest.Instance
		path    string
		headers []string
		want    model.WarningKind
	}{
		{direct, "/check", []string{withKey, route, client}, ""}, // the plan counts no address
		{direct, "/check/envoy/links", []string{withKey}, ""},
		{direct, "/check/ip/edge", nil, ""},
		{proxied, "/check/ip/edge", []string{client}, ""},
		{proxied, "/check/ip/edge", []string{"X-Forwarded-For: 127.0.0.1"}, ""},
		{proxied, "/check/ip/edge", []string{"X-Forwarded-For: 10.9.9.9, 198.51.100.7"}, ""},
		{direct, "/check", []string{withKey}, model.WarnRouteMissing},
		{direct, "/check/ip/edge", []string{client}, model.WarnProxyUntrusted},
		{proxied, "/check/ip/edge", []string{client + ", 10.0.0.2"}, model.WarnProxyUntrusted},
		{direct, "/check/ip/edge", []string{"Forwarded: for=198.51.100.7"}, model.WarnAddressMissing},
		{direct, "/check/ip/edge", []string{"X-Real-IP: 198.51.100.7"}, model.WarnAddressMissing},
		{proxied, "/check/ip/edge", []string{"Forwarded: for=198.51.100.7"}, model.WarnAddressMissing},
		{proxied, "/check/ip/edge", []string{"X-Forwarded-For: unknown"}, model.WarnAddressMissing},
	} {
		c.q.Do("GET "+c.path, "", c.headers...)
		if c.want != "" {
			counts[c.q][c.want]++
		}
		metrics := metricsOf(c.q)
		for _, kind := range []model.WarningKind{model.WarnRouteMissing, model.WarnProxyUntrusted, model.WarnAddressMissing} {
			assert.Contains(t, metrics, fmt.Sprintf("quotaline_misconfigured_checks_total{kind=%q} %d\n", kind, counts[c.q][kind]), c.headers)
		}
	}
}

func TestAGatewayMustNameTheMethodIfARouteDoes(t *testing.T) {
	q := start(t, "name: login, limit: 100, window: 1h, routes: [/links, POST /login]")
	const counter = `quotaline_misconfigured_checks_total{kind="route_missing"} `

	q.Do("GET /check", "", withKey, "X-Forwarded-Uri: /login", "X-Forwarded-Method: GET").Expect(http.StatusOK)
	q.Do("GET /check/envoy/login", "", withKey).Expect(http.StatusOK)
	assert.Contains(t, metricsOf(q), counter+"0\n")
	q.Do("GET /check", "", withKey, "X-Forwarded-Uri: /login").Expect(http.StatusOK)
	assert.Contains(t, metricsOf(q), counter+"1\n")
}

func TestAMisconfiguredGatewayShowsInTheLogAndOnEveryConsole(t *testing.T) {
	q := start(t, "name: links, limit: 100, window: 1h, routes: [/links], per: ip")
	admin := q.Peer().SignIn("admin")
	for range 3 {
		q.Do("GET /check", "", withKey, "Forwarded: for=198.51.100.7").Expect(http.StatusOK)
		q.Do("GET /check", "", withKey, "X-Forwarded-For: 198.51.100.7").Expect(http.StatusOK)
	}

	for _, advice := range []string{"send X-Forwarded-Method and X-Forwarded-Uri", "add it to --trusted-proxies", "Have it send X-Forwarded-For"} {
		apptest.Eventually(t, advice, func() bool {
			return strings.Contains(admin.Get("/console").Text(), advice) && strings.Contains(q.Log.String(), advice)
		})
		assert.Equal(t, 1, strings.Count(q.Log.String(), advice))
	}
	assert.Contains(t, q.API("GET /overview", "").Body, `"kind":"route_missing"`)

	q.Clock.Advance(10 * time.Minute)
	apptest.Eventually(t, "the notices go", func() bool { return !strings.Contains(admin.Get("/console").Text(), "not enforced as written") })
}

func TestAPlanThatCannotBeCompiledHoldsUpNothingElse(t *testing.T) {
	for name, rule := range map[string]string{
		"unknown value": `{"name": "hour", "limit": 9, "window": "1h", "algorithm": "from_the_future"}`,
		"unknown shape": `{"name": "hour", "limit": {"small": 9}, "window": "1h"}`,
	} {
		t.Run(name, func(t *testing.T) {
			q := start(t, "name: hour, limit: 2, window: 1h")
			database := q.Config.DatabaseURL
			testenv.Execute(t, database, `
				UPDATE installation SET revision = revision + 1;
				INSERT INTO plan_versions VALUES ('basic', 2, '{"name": "basic", "max_keys": 10, "rules": [`+rule+`]}', now(), 'a newer release');
				UPDATE plans SET version = 2, revision = (SELECT revision FROM installation)`)

			q.API("DELETE /accounts/acme/keys/second", "").Expect(http.StatusNoContent)
			q.Check(bySecondKey).Expect(http.StatusUnauthorized)
			assert.Equal(t, 1, q.Passes(1, byFirstKey))
			assert.Equal(t, 1, q.Peer().Passes(3, byFirstKey), "a new instance finds the same version")
			assert.Contains(t, metricsOf(q), "quotaline_catalog_stale_plans 1\n")
			admin := q.SignIn("admin")
			apptest.Eventually(t, "it shows", func() bool {
				const notice = "Version 1 stays in force"
				return strings.Contains(admin.Get("/console").Text(), notice) && strings.Contains(q.Log.String(), notice)
			})
			admin.Get("/console/plans/basic").Expect(http.StatusOK)
			admin.Get("/console/plans/basic/edit").Expect(http.StatusOK)
			admin.Get("/console/accounts/acme").Expect(http.StatusOK)

			testenv.Execute(t, database, "DELETE FROM plan_versions WHERE version = 1")
			q.Peer().Check(byFirstKey).Expect(http.StatusServiceUnavailable)

			q.API("PUT /plans/basic", `{"rules": [{"name": "hour", "limit": 3, "window": "1h"}]}`).Expect(http.StatusOK)
			assert.Equal(t, 1, q.Passes(2, byFirstKey))
			assert.Contains(t, metricsOf(q), "quotaline_catalog_stale_plans 0\n")
		})
	}
}
