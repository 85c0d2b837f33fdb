package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func accountNamesBy(q *apptest.Instance, parameter, value string) (names []string) {
	response := q.API("GET /accounts?"+url.Values{parameter: {value}}.Encode(), "").Expect(http.StatusOK)
	for _, account := range apptest.Decode[report.List[model.Account]](response).Items {
		names = append(names, account.Name)
	}
	return names
}

func TestAnExternalIDFindsItsAccount(t *testing.T) {
	q, _ := startOnPro(t, `external_id: "auth0|Ünï 1"`)
	q.API("POST /accounts", `{"name": "other", "plan": "pro", "external_id": "=Cus_9"}`).Expect(http.StatusCreated)
	q.API("POST /accounts", `{"name": "plain", "plan": "pro"}`).Expect(http.StatusCreated)

	assert.Equal(t, []string{"acme"}, accountNamesBy(q, "external_id", "auth0|Ünï 1"))
	for _, near := range []string{"=cus_9", "=Cus_9 ", "Cus", "%", "\x00"} {
		assert.Empty(t, accountNamesBy(q, "external_id", near), "%q", near)
	}
	q.API("GET /accounts?external_id=", "").Expect(http.StatusUnprocessableEntity)
	assert.Equal(t, []string{"acme"}, accountNamesBy(q, "search", " auth0|Ünï 1"))
	assert.Equal(t, []string{"other"}, accountNamesBy(q, "search", "cus_9"))

	assert.Equal(t, "auth0|Ünï 1", billingOf(q, "current")[0].ExternalID)
	csv := q.API("GET /billing?format=csv", "").Body
	assert.Contains(t, csv, ",plans,external_id")
	assert.Contains(t, csv, ",'=Cus_9")
}

func TestExternalIDsAreUnique(t *testing.T) {
	q, _ := startOnPro(t, "external_id: one")
	clash := q.API("POST /accounts", `{"name": "other", "plan": "pro", "external_id": "one"}`).Expect(http.StatusConflict)
	assert.Contains(t, clash.Detail(), `the account "acme" has the external_id "one" too`)
	q.API("POST /accounts", `{"name": "other", "plan": "pro", "external_id": "One"}`).Expect(http.StatusCreated)
	q.API("PATCH /accounts/other", `{"external_id": "one"}`).Expect(http.StatusConflict)

	twice := "accounts:\n- {name: a, plan: pro, external_id: x}\n- name: b\n  plan: pro\n  external_id: x"
	for _, route := range []string{"POST /config/apply", "POST /config/apply?dry_run=true"} {
		assert.Contains(t, q.API(route, twice).Expect(http.StatusUnprocessableEntity).Detail(), `line 5: accounts[1].external_id: the account "a" has`)
	}

	q.Apply("accounts: [{name: acme, external_id: One}, {name: other, external_id: one}]")
	assert.Equal(t, []string{"other"}, accountNamesBy(q, "external_id", "one"))
	q.API("POST /config/apply?prune=true", "accounts: [{name: heir, plan: pro, external_id: one}]").Expect(http.StatusOK)
	assert.Equal(t, []string{"heir"}, accountNamesBy(q, "external_id", "one"))
}

func TestEmailsAreNormalizedAndEventsCarryMetadata(t *testing.T) {
	q, _ := startOnPro(t, `external_id: cus_1, metadata: {crmId: 007}, emails: [" Ann <Ann@Example.com>", bo@example.com, ANN@example.com]`)
	assert.Equal(t, []string{"ann@example.com", "bo@example.com"}, patchAcme(q, `{"plan": "max"}`).Emails)
	event := apptest.Decode[report.List[model.Event]](q.API("GET /events", "")).Items[0]
	assert.Equal(t, model.EventData{
		Account: "acme", ExternalID: "cus_1", Metadata: model.Metadata{"crmId": "007"},
		Summary: "Moved from the plan pro to max", Plan: &model.PlanChange{From: "pro", To: "max"},
	}, event.Data)

	cleared := patchAcme(q, `{"external_id": null, "emails": null, "metadata": null}`)
	assert.Empty(t, cleared.ExternalID)
	assert.Empty(t, cleared.Emails)
	assert.Empty(t, cleared.Metadata)
	entry := latestAuditEntry(q)
	patchAcme(q, `{"external_id": "", "emails": [], "metadata": {}}`)
	assert.Equal(t, entry, latestAuditEntry(q), "empty values are no change")
}

func TestBadAccountDetails(t *testing.T) {
	q, _ := startOnPro(t, "")
	var emails []string
	pairs := model.Metadata{}
	for n := range 33 {
		emails = append(emails, fmt.Sprintf("a%d@example.com", n))
		pairs[fmt.Sprint("k", n)] = "v"
	}
	for want, change := range map[string]model.AccountChange{
		"external_id: must be at most 256 bytes":         {ExternalID: model.Present(strings.Repeat("é", 129))},
		"external_id: cannot contain control characters": {ExternalID: model.Present("a\x00")},
		"emails: at most 20 addresses":                   {Emails: model.Present(emails[:21])},
		"emails[1]: must be an email address":            {Emails: model.Present([]string{emails[0], "ann"})},
		"emails[0]: must be an email address":            {Emails: model.Present([]string{`"a b"@example.com`})},
		"metadata: at most 32 pairs":                     {Metadata: model.Present(pairs)},
		"metadata.crm: must be at most 500 characters":   {Metadata: model.Present(model.Metadata{"crm": strings.Repeat("x", 501)})},
		"must be at most 64 characters":                  {Metadata: model.Present(model.Metadata{strings.Repeat("x", 65): "v"})},
		"metadata: each pair needs a name":               {Metadata: model.Present(model.Metadata{" ": "v"})},
	} {
		change.Name = "acme"
		body, err := json.Marshal(change)
		require.NoError(t, err)
		assert.Contains(t, q.API("PATCH /accounts/acme", string(body)).Expect(http.StatusUnprocessableEntity).Detail(), want)
		assert.Contains(t, q.API("POST /config/apply", `{"accounts": [`+string(body)+`]}`).Expect(http.StatusUnprocessableEntity).Detail(), want)
	}
	assert.Contains(t, q.API("PATCH /accounts/acme", `{"metadata": {"seats": 5}}`).Expect(http.StatusUnprocessableEntity).Detail(), "metadata.seats")
}
