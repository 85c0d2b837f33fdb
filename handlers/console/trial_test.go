package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATrialExplainsWhatItCannotFindAndDoesNotRepeatIt(t *testing.T) {
	q := start(t)
	q.API("POST /accounts/acme/keys/main/rotate", "").Expect(http.StatusOK)
	viewer := q.SignIn("viewer")
	for _, trial := range []struct {
		subject, private string
		status           int
		want             string
	}{
		{"qlk_nobodyhasthissecretatall", "nobodyhas", http.StatusOK, "Rejected. No key has this secret."},
		{"c2VjcmV0/with+a/slash==", "c2VjcmV0", http.StatusOK, "No key has this secret."},
		{"the-main-key-of-acme", "the-main-key", http.StatusOK, "This was a secret of the key acme/main, but it was rotated away"},
		{"acme/shaped-like-a-name", "shaped-like", http.StatusUnprocessableEntity, `the account "acme" has no key of that name`},
		{"acme/mian", "mian", http.StatusUnprocessableEntity, `did you mean "acme/main"?`},
		{"ACNE/main", "ACNE", http.StatusUnprocessableEntity, `no account has that name; did you mean "acme"?`},
		{"plan:basci", "basci", http.StatusUnprocessableEntity, `no plan has that name; did you mean "plan:basic"?`},
	} {
		page := viewer.Post("/console/try", "subject", trial.subject).Expect(trial.status)
		assert.Contains(t, page.Text(), trial.want)
		assert.NotContains(t, page.Body, trial.private)
		assert.NotContains(t, viewer.Post("/console/try", "subject", trial.subject, "cost", "much").Body, trial.private)
		assert.NotContains(t, q.API("GET /try?subject="+url.QueryEscape(trial.subject), "").Expect(http.StatusUnprocessableEntity).Body, trial.private)
	}
}

func TestATrialNamesItsEndpoint(t *testing.T) {
	q := start(t)
	q.API("PATCH /settings", `{"endpoints": ["GET /users/{name}"]}`).Expect(http.StatusOK)
	viewer := q.SignIn("viewer")
	assert.Contains(t, viewer.Post("/console/try", "subject", "acme/main", "route", "GET /users/bob").Text(), "names this route GET /users/{name}")
	assert.NotContains(t, viewer.Post("/console/try", "subject", "acme/main").Text(), "names this route")
	assert.Contains(t, q.API("GET /try?subject=acme&route=/links/42", "").Body, `"endpoint":"/links/{id}"`)
}
