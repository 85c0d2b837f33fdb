package portal_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	secret = "the-main-key-of-acme"
	byKey  = `{"key": "` + secret + `"}`
)

func start(t *testing.T, options ...apptest.Option) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
plans:
  - {name: basic, max_keys: 1, rules: [{name: hour, limit: 3, window: 1h, algorithm: sliding_log, counts: requests}, {name: monthly, limit: 1000, window: month}]}
  - {name: pro, listed: true}
  - {name: hidden}
accounts: [{name: acme, plan: basic, time_zone: Asia/Tokyo, keys: [{name: main, secret: `+secret+`}]}]`, options...)
}

func TestALinkWorksOnceAndNotByGET(t *testing.T) {
	q := start(t)
	newLink := func() string { return q.API("POST /accounts/acme/portal-links", "").Expect(http.StatusCreated).Link() }
	link, late := newLink(), newLink()
	assert.Empty(t, q.Visitor().Get(link).Expect(http.StatusOK).Header.Get("Set-Cookie"))
	q.Visitor().Post("/console" + link[len("/portal"):]).Expect(http.StatusNotFound)

	q.Visitor().Enter(link).Get("/portal/keys").Expect(http.StatusOK)
	q.Visitor().Post(link).Expect(http.StatusNotFound)
	q.Clock.Advance(15 * time.Minute)
	q.Visitor().Post(late).Expect(http.StatusNotFound)
}

func TestAKeyHoldersViewEndsWithTheSecret(t *testing.T) {
	q := start(t)
	old := q.KeyHolder(" " + secret + "\n")
	current := q.KeyHolder(q.API("POST /accounts/acme/keys/main/rotate", `{"overlap_seconds": 60}`).Secret())
	old.Get("/portal").Expect(http.StatusOK)
	q.Clock.Advance(time.Minute)
	old.Get("/portal").Expect(http.StatusSeeOther)
	old.Post("/portal/sign-in", "key", secret).Expect(http.StatusUnprocessableEntity)

	current.Get("/portal").Expect(http.StatusOK)
	current.Post("/portal/keys/main/revoke").Expect(http.StatusForbidden)
	q.API("DELETE /accounts/acme/keys/main", "").Expect(http.StatusNoContent)
	current.Get("/portal").Expect(http.StatusSeeOther)
}

func TestRevokingAndCreatingMintsNoAllowance(t *testing.T) {
	q := start(t)
	customer := q.Customer("acme")
	assert.Contains(t, customer.Post("/portal/new-key", "name", "second").Expect(http.StatusConflict).Text(), "rotate its key instead")
	customer.Post("/portal/keys/main/revoke").Expect(http.StatusSeeOther)

	q.Clock.Advance(time.Hour)
	assert.Contains(t, customer.Get("/portal/keys").Text(), "counts until its limits have reset")
	customer.Post("/portal/new-key", "name", "second").Expect(http.StatusConflict)
	q.Clock.Advance(time.Second)
	customer.Post("/portal/new-key", "name", "second", "budget", "1,500", "expires_at", "2020-01-01").Expect(http.StatusOK)
	assert.Contains(t, q.API("GET /accounts/acme/keys/second", "").Body, `"budget":1500,"created_at"`)
	q.API("POST /accounts/acme/keys", `{"name": "by-the-operator"}`).Expect(http.StatusCreated)
}

func TestTheForecastAndThePeriodAreInTheAccountsZone(t *testing.T) {
	q := start(t)
	q.Clock.Set("2026-03-10T15:00:00Z") // ten days into March, in Tokyo
	customer := q.Customer("acme")
	q.Check(`{"account": "acme", "cost": 100}`).Expect(http.StatusOK)
	page := customer.Get("/portal").Text()
	assert.Contains(t, page, "Billing period Mar 1 – Mar 31, 2026 (Asia/Tokyo)")
	assert.Contains(t, page, "On track to use 31%.")

	q.Check(`{"account": "acme", "cost": 400}`).Expect(http.StatusOK)
	assert.Contains(t, customer.Get("/portal").Text(), "On track to run out on Mar 21.")

	for at, isForecast := range map[string]bool{"2026-03-20": false, "2026-03-22": true, "period_end": true} {
		q.Apply(`accounts: [{name: acme, next_plan: {plan: pro, at: "` + at + `"}}]`)
		assert.Equal(t, isForecast, strings.Contains(customer.Get("/portal").Text(), "On track to run out"), "with a change of plan at %s", at)
	}
}

func TestEachRefusalIsExplained(t *testing.T) {
	q := start(t)
	q.Check(`{"key": "` + secret + `", "cost": 1001}`).Expect(http.StatusTooManyRequests)
	q.Passes(4, `{"key": "`+secret+`", "route": "GET /a?token=hidden"}`)
	q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)

	page := q.KeyHolder(secret).Get("/portal").Text()
	assert.Contains(t, page, "hour GET /a Mar 10, 2026, 12:00 UTC It was over the limit of 3 requests an hour per key.")
	assert.Contains(t, page, "still rate limited: it is over the limit of 3 requests an hour per key, until Mar 10, 2026, 13:00 UTC")
	assert.Contains(t, page, "waiting cannot help")
}

func TestTheSampleOfRefusalsIsBounded(t *testing.T) {
	q := start(t)
	for range 15 {
		q.Check(`{"key": "` + secret + `", "cost": 1001, "route": "/\u0000"}`).Expect(http.StatusTooManyRequests)
		q.API("GET /accounts/acme/usage", "").Expect(http.StatusOK)
	}
	assert.Equal(t, []int64{10}, testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT count(*) FROM refusals"))
}

func TestAGrantedTopUpLastsThePeriodAndIsGrantedOnce(t *testing.T) {
	q := start(t)
	customer := q.Customer("acme")
	customer.Post("/portal/ask-for-more", "rule", "hour", "amount", "5").Expect(http.StatusUnprocessableEntity)
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "2.000").Expect(http.StatusUnprocessableEntity)
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", " 2,000 ").Expect(http.StatusSeeOther)
	customer.Post("/portal/ask-for-more", "rule", "monthly", "amount", "1").Expect(http.StatusConflict)

	q.API("POST /requests/1/grant", "").Expect(http.StatusOK)
	q.API("POST /requests/1/grant", "").Expect(http.StatusConflict)
	q.API("POST /accounts/acme/top-ups", `{"rule": "monthly", "amount": 1}`).Expect(http.StatusOK)
	const thisPeriod = `"expires_at":"2026-03-31T15:00:00Z","top_up":true}`
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `[{"rule":"monthly","extra":2000,`+thisPeriod+`,{"rule":"monthly","extra":1,`+thisPeriod+`]`)
	assert.EqualValues(t, 3001, q.Check(byKey).Answer().Rules[1].Limit)
	q.Clock.Set("2026-03-31T15:00:00Z")
	assert.EqualValues(t, 1000, q.Check(byKey).Answer().Rules[1].Limit)
}

func TestOnlyListedPlansAreShownOrAskedFor(t *testing.T) {
	q := start(t)
	customer := q.Customer("acme")
	assert.NotContains(t, customer.Get("/portal/plan").Text(), "hidden")
	customer.Post("/portal/ask-for-plan", "plan", "hidden").Expect(http.StatusUnprocessableEntity)
	customer.Post("/portal/ask-for-plan", "plan", "pro").Expect(http.StatusSeeOther)
	q.API("POST /requests/1/decline", "").Expect(http.StatusOK)
	assert.Equal(t, "basic", q.Check(byKey).Answer().Plan)
}

func TestALogoMustBeAnImageAndCannotRunScripts(t *testing.T) {
	q := start(t)
	assert.Contains(t, q.API("PATCH /settings", `{"logo": "PGh0bWw+"}`).Expect(http.StatusUnprocessableEntity).Detail(), "logo: must be a PNG")
	q.API("PATCH /settings", `{"logo": "PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciLz4="}`).Expect(http.StatusOK)
	logo := q.Visitor().Get("/portal/logo")
	assert.Equal(t, "image/svg+xml", logo.Header.Get("Content-Type"))
	assert.Contains(t, logo.Header.Get("Content-Security-Policy"), "sandbox")
	q.API("PATCH /settings", `{"logo": null}`).Expect(http.StatusOK)
	q.Visitor().Get("/portal/logo").Expect(http.StatusNotFound)
}

func TestACustomersChangesArePaced(t *testing.T) {
	q := start(t)
	customer, holder := q.Customer("acme"), q.KeyHolder(secret)
	for range 100 {
		holder.Post("/portal/ask-for-plan").Expect(http.StatusForbidden)
		customer.Post("/portal/ask-for-more", "amount", "many").Expect(http.StatusUnprocessableEntity)
	}
	assert.Contains(t, customer.Post("/portal/keys/main/revoke").Expect(http.StatusTooManyRequests).Text(), "Too many changes; try again in 36 seconds")
	customer.Get("/portal").Expect(http.StatusOK)
	q.Clock.Advance(time.Minute)
	customer.Post("/portal/keys/main/revoke").Expect(http.StatusSeeOther)
}

func TestAPathWithAnEmptyNameIsNoPage(t *testing.T) {
	customer := apptest.Start(t, "{plans: [{name: basic}], accounts: [{name: acme, plan: basic}]}").Customer("acme")
	for _, task := range []string{"edit", "rotate", "revoke"} {
		assert.Contains(t, customer.Get("/portal/keys//"+task).Expect(http.StatusNotFound).Text(), "no such page")
	}
}
