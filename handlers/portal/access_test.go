package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACustomerRestrictsAKeyAndSeesWhyItIsRefused(t *testing.T) {
	q := start(t)
	customer := q.Customer("acme")
	assert.NotRegexp(t, "Restrictions|Denied", customer.Get("/portal/keys/main").Text())

	form := customer.Get("/portal/keys/main/restrict").Form("#submit",
		"routes", "get /maps/*\r\n", "networks", "# the office\r\n192.0.2.1, 192.0.2.2", "origins", "https://app.example.com, example.com")
	refused := customer.Send(form).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Find("#field-origins-problem").Text(), "“example.com” must be a scheme and a host")
	customer.Send(refused.Form("#submit", "origins", "https://app.example.com")).Expect(http.StatusSeeOther)

	const fits = `{"key": "` + secret + `", "origin": "https://app.example.com", `
	q.Check(fits + `"route": "GET /maps/1", "ip": "192.0.2.2"}`).Expect(http.StatusOK)
	q.Check(fits + `"route": "GET /admin", "ip": "192.0.2.2"}`).Expect(http.StatusForbidden)
	q.Check(fits + `"route": "GET /<b>", "ip": "192.0.2.2"}`).Expect(http.StatusForbidden)
	q.Check(fits + `"route": "GET /maps/1", "ip": "198.51.100.7"}`).Expect(http.StatusForbidden)
	q.API("POST /networks", `{"cidr": "192.0.2.1", "action": "block"}`).Expect(http.StatusCreated)
	q.Check(fits + `"route": "GET /maps/1", "ip": "192.0.2.1"}`).Expect(http.StatusForbidden)
	q.Check(`{"key": "` + secret + `", "route": "GET /peeked", "peek": true}`).Expect(http.StatusForbidden)
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"allowed":1,"refused":0`)

	for _, path := range []string{"/portal", "/portal/keys/main"} {
		denials := customer.Get(path).Find("#denials").Text()
		assert.Regexp(t, `may not be used for this route” for GET /<b>`, denials)
		assert.Regexp(t, `may not be used from this address” for 198.51.100.7`, denials)
		assert.Regexp(t, `the address is blocked” for 192.0.2.1`, denials)
		assert.NotRegexp(t, "/admin|/peeked", denials)
	}
	assert.Regexp(t, `GET /maps/\*.*192.0.2.1/32.*https://app.example.com`, customer.Get("/portal/keys/main").Find("#restrictions").Text())

	for origins, isWarned := range map[string]bool{"[]": false, `["https://*.example.com"]`: false, `["https://example.com"]`: true} {
		q.API("PATCH /settings", `{"cors_origins": `+origins+`}`).Expect(http.StatusOK)
		assert.Equal(t, isWarned, customer.Get("/portal/keys/main").Find("#without-cors").Length() > 0, origins)
	}

	public := q.KeyHolder(secret).Get("/portal")
	assert.Contains(t, public.Text(), "may not be used from this address")
	assert.NotRegexp(t, `192\.0\.2|198\.51|app\.example|&lt;b`, public.Body, "a restricted key may be public")
}

func TestACustomerPausesAndResumesAKey(t *testing.T) {
	q := start(t)
	customer := q.Customer("acme")
	assert.Equal(t, 3, q.Passes(4, byKey))
	q.API("GET /usage", "").Expect(http.StatusOK) // The denial below is then alone in its batch.
	customer.Send(customer.Get("/portal/keys/main/pause").Form("#submit")).Expect(http.StatusSeeOther)
	q.Check(byKey).Expect(http.StatusForbidden)
	q.API("GET /usage", "").Expect(http.StatusOK)

	page := customer.Get("/portal/keys/main")
	assert.Contains(t, page.Find("#answer").Text(), "rejected with 403 until it is resumed")
	assert.Contains(t, page.Find("#denials").Text(), "the key is paused")
	assert.Contains(t, page.Text(), "Now such a request is rejected with 403, since the key is paused.")
	assert.Contains(t, customer.Get("/portal/keys").Text(), "1 of 1 key used", "pausing frees no place")
	assert.Contains(t, q.API("GET /audit?search=paused", "").Body, `"summary":"paused the key"`)

	customer.Send(page.Form(`form[action*="/resume"] button`)).Expect(http.StatusSeeOther)
	q.Check(byKey).Expect(http.StatusTooManyRequests)
	assert.NotContains(t, textOf(customer.Get("/portal/keys/main"), "#answer"), "paused")
}

func TestAnEarlierRefusalIsRecheckedWithoutItsAddress(t *testing.T) {
	q := start(t)
	q.API("PATCH /accounts/acme/keys/main", `{"networks": ["192.0.2.1"]}`).Expect(http.StatusOK)
	assert.Equal(t, 3, q.Passes(4, `{"key": "`+secret+`", "ip": "192.0.2.1"}`))
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `"now":{"outcome":"refused","rule":"hour"`)
}
