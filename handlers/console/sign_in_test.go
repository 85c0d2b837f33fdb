package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/auth"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func signIn(q *apptest.Instance, email, password string) apptest.Response {
	return q.Visitor().Post("/console/sign-in?next=//elsewhere.example", "email", email, "password", password)
}

func TestTheFirstLinkMakesOneOperator(t *testing.T) {
	q := start(t, func(i *apptest.Instance) { i.Config.PublicURL = "https://limits.example.com/" })
	link, rival := apptest.LinkIn(q.Out.String()), apptest.LinkIn(q.Peer().Out.String())
	first := q.Visitor()
	q.SignIn("viewer") // an operator invited through the API does not invalidate the link

	first.Get(link).Expect(http.StatusOK)
	refused := first.Post(link, "email", "ann", "password", "short").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, refused.Text(), "Must be an email address")
	assert.Contains(t, refused.Text(), "Must be at least 12 characters")
	assert.NotContains(t, refused.Body, "short")

	joined := first.Post(link, "email", " Ann <Ann@Example.com> ", "password", apptest.Password).Expect(http.StatusSeeOther)
	assert.Contains(t, joined.Header.Get("Set-Cookie"), "HttpOnly; Secure; SameSite=Lax")
	first.Get("/console/settings").Expect(http.StatusOK)
	for _, spent := range []string{link, rival} {
		q.Visitor().Post(spent, "email", "eve@example.com", "password", apptest.Password).Expect(http.StatusNotFound)
	}
	assert.Empty(t, apptest.LinkIn(q.Peer().Out.String()))
	assert.Equal(t, "/console", signIn(q, "ANN@example.com", apptest.Password).Expect(http.StatusSeeOther).Header.Get("Location"))
}

func TestAttemptsAreLimitedAcrossInstancesAndALinkLetsBackIn(t *testing.T) {
	q := start(t)
	before, peer := q.SignIn("admin"), q.Peer()
	for range 5 {
		for _, instance := range []*apptest.Instance{q, peer} {
			signIn(instance, "admin@example.com", "a wrong password").Expect(http.StatusUnprocessableEntity)
		}
	}
	assert.Contains(t, signIn(q, "admin@example.com", apptest.Password).Expect(http.StatusTooManyRequests).Text(), "try again in 15 minutes")
	assert.Contains(t, signIn(q, "nobody@example.com", apptest.Password).Text(), "The email address or the password is wrong")

	q.Visitor().Post(q.API("POST /operators/admin@example.com/password-links", "").Link(), "password", "another long password").Expect(http.StatusSeeOther)
	before.Get("/console").Expect(http.StatusSeeOther)
	signIn(q, "admin@example.com", "another long password").Expect(http.StatusSeeOther)
}

func TestASessionHoldsOnEveryInstanceUntilItEnds(t *testing.T) {
	q := start(t)
	assert.Equal(t, "/console/sign-in?next=%2Fconsole%2Fkeys", q.Visitor().Get("/console/keys").Header.Get("Location"))
	admin, viewer := q.SignIn("admin"), q.SignIn("viewer")
	viewer.At = q.Peer()

	viewer.Get("/console/settings").Expect(http.StatusForbidden)
	assert.Contains(t, q.API("DELETE /operators/admin@example.com", "").Expect(http.StatusConflict).Detail(), "the only admin")
	q.API("PATCH /operators/admin@example.com", `{"role": "viewer"}`).Expect(http.StatusConflict)
	q.API("PATCH /operators/viewer@example.com", `{"role": "admin"}`).Expect(http.StatusOK)
	viewer.Get("/console/settings").Expect(http.StatusOK)
	q.API("DELETE /operators/viewer@example.com", "").Expect(http.StatusNoContent)
	viewer.Get("/console").Expect(http.StatusSeeOther)

	q.Clock.Advance(auth.ConsoleLifetime - time.Second)
	admin.Get("/console").Expect(http.StatusOK)
	q.Clock.Advance(time.Second)
	admin.Get("/console").Expect(http.StatusSeeOther)
}
