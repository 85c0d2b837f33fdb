package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const maxRefusalBytes = 100_000

var parameter = regexp.MustCompile(`:(\w+)`)

func TestRefusalsStaySmall(t *testing.T) {
	q := start(t)
	q.API("POST /operators", `{"email": "a@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	huge := strings.Repeat(`\u0001\"`, 20_000)
	var fields, query []string
	for i := range 3000 {
		fields, query = append(fields, fmt.Sprintf(`"field%d": 0`, i)), append(query, fmt.Sprintf("parameter%d=1", i))
	}
	var hugeFields []string
	for i := range 30 {
		hugeFields = append(hugeFields, fmt.Sprintf(`"%d%s": 0`, i, huge[:8000]))
	}
	requests := []struct{ query, body string }{
		{"", "{" + strings.Join(fields, ",") + "}"},
		{"", "{" + strings.Join(hugeFields, ",") + "}"},
		{"", `{"rules": [` + strings.Repeat("{},", 3000) + `{}], "keys": [` + strings.Repeat("0,", 3000) + `0]}`},
		{"", `{"` + huge},
		{"?" + strings.Join(query, "&"), "{}"},
		{"?" + strings.Repeat("%01", 50_000) + "=1", "{}"},
	}
	paths := strings.NewReplacer(":plan", "basic", ":account", "acme", ":key", "staging", ":rule", "monthly", ":email", "a@example.com", ":webhook", "desk")
	d := apptest.Decode[struct {
		Paths map[string]map[string]any
	}](q.Do("GET /api/v1/openapi.json", ""))
	for _, route := range q.Routes() {
		method, path, _ := strings.Cut(route, " /api/v1")
		op, _ := d.Paths[parameter.ReplaceAllString(path, "{$1}")][strings.ToLower(method)].(map[string]any)
		if op["requestBody"] == nil {
			continue
		}
		for _, request := range requests {
			refusal := q.Do(paths.Replace(route)+request.query, request.body, "Authorization: Bearer "+apptest.Token)
			assert.Contains(t, []int{http.StatusBadRequest, http.StatusUnprocessableEntity}, refusal.Status, route)
			assert.Less(t, len(refusal.Body), maxRefusalBytes, "%s: %.200s", route, refusal.Body)
		}
	}

	// These bodies match the schema, so they reach the model's validation.
	for route, body := range map[string]string{
		"POST /accounts":                      `{"name": "HUGE", "plan": "basic", "time_zone": "HUGE", "billing_anchor": "HUGE", "keys": [{"name": "HUGE"}, {"name": "HUGE"}]}`,
		"PUT /plans/basic":                    `{"rules": [{"name": "HUGE", "limit": 1, "window": "HUGE", "per": "HUGE"}, {"name": "HUGE", "limit": 1, "algorithm": "HUGE"}]}`,
		"POST /accounts/acme/overrides":       `{"rule": "HUGE", "expires_at": "HUGE"}`,
		"POST /accounts/acme/requests":        `{"plan": "HUGE"}`,
		"PUT /accounts/acme/counters/monthly": `{"used": 1, "ip": "HUGE"}`,
		"POST /operators":                     `{"email": "HUGE", "role": "HUGE"}`,
		"POST /webhooks":                      `{"name": "desk", "url": "HUGE"}`,
	} {
		refusal := q.API(route, strings.ReplaceAll(body, "HUGE", huge)).Expect(http.StatusUnprocessableEntity)
		assert.Less(t, len(refusal.Body), maxRefusalBytes, route)
	}
	assert.Empty(t, q.Log.String())
}

func TestARefusalListsTheFirstErrorsAndCountsTheRest(t *testing.T) {
	q := start(t)
	refusal := q.API("PATCH /accounts/acme", `{"keys": [`+strings.Repeat("0,", 99)+`0]}`).Expect(http.StatusUnprocessableEntity)
	lines := strings.Split(refusal.Detail(), "\n")
	assert.Equal(t, []string{"keys[0]: expected object", "keys[19]: expected object", "and 80 more"}, []string{lines[0], lines[19], lines[20]})
	assert.Len(t, apptest.Decode[struct{ Errors []struct{} }](refusal).Errors, 20)
}

func TestABodyOfTooManyItemsIsRefusedUndecoded(t *testing.T) {
	q := start(t)
	refusal := q.API("PUT /plans/basic", `{"rules": [`+strings.Repeat("{},", 120_000)+`{}]}`).Expect(http.StatusBadRequest)
	assert.Equal(t, "body: has more than 120,000 list items and fields", refusal.Detail())

	refusal = q.API("PUT /plans/basic", `{"description": "\"`+strings.Repeat(",", 120_000)+`"}`).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refusal.Detail(), "description: must be at most")
}
