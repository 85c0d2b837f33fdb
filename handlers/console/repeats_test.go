package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestARepeatShowsTheFirstSecretToItsOwnSessionAlone(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	rotation := admin.Get(keyPage+"/rotate").Form("#submit", "overlap_seconds", "0")
	secret := admin.Send(rotation).Find("#secret code").Text()

	q.Clock.Advance(time.Minute)
	again := admin.Send(rotation).Expect(http.StatusOK)
	assert.Equal(t, secret, again.Find("#secret code").Text())
	assert.Contains(t, again.Text(), "This form had been sent before, so nothing was changed this time.")
	assert.NotContains(t, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT encode(answer, 'escape') FROM idempotency_records")[0], secret)

	elsewhere := q.Visitor()
	elsewhere.Post("/console/sign-in", "email", "admin@example.com", "password", apptest.Password)
	refused := elsewhere.Send(rotation).Expect(http.StatusPreconditionFailed)
	assert.Contains(t, refused.Text(), "someone may have rotated it")
	assert.NotContains(t, refused.Body, secret)
	q.Check(`{"key": "` + secret + `"}`).Expect(http.StatusOK)
}

func TestAFormWithOtherValuesIsANewRequest(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/accounts/acme/new-key").Form("#submit")
	admin.Send(form.With("name", "main")).Expect(http.StatusConflict)
	for _, name := range []string{"second", "third"} {
		assert.Contains(t, admin.Send(form.With("name", name)).Expect(http.StatusOK).Text(), "The key "+name+" is ready")
	}
}

func TestARepeatDoesNotSetACounterAgain(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	q.Passes(3, byKey)
	reset := admin.Get("/console/accounts/acme/counter?rule=hour&key=main").Form("#submit")
	admin.Send(reset).Expect(http.StatusSeeOther)
	assert.Equal(t, 2, q.Passes(2, byKey))
	admin.Send(reset).Expect(http.StatusSeeOther)
	assert.Equal(t, 1, q.Passes(2, byKey))
}

func TestTheAnswerToAFormThatChangedNothingGoesWithItsAccount(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/accounts/acme/edit").Form("#submit")
	admin.Send(form).Expect(http.StatusSeeOther)
	q.API("DELETE /accounts/acme", "").Expect(http.StatusNoContent)
	assert.Contains(t, admin.Send(form).Expect(http.StatusNotFound).Text(), "its response was erased")
}
