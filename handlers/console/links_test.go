package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const oneAccount = "{plans: [{name: basic}], accounts: [{name: acme, plan: basic}]}"

func TestAPortalLinkIsAuditedWithoutItsSecret(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, oneAccount)
	admin := q.SignIn("admin")
	links := []string{q.API("POST /accounts/ACME/portal-links", "").Link(), admin.Post("/console/accounts/acme/portal-link").Link()}

	audit := q.API("GET /audit?limit=2", "")
	entries := apptest.Decode[report.List[model.AuditEntry]](audit).Items
	for i, actor := range []string{"admin@example.com", "--admin-token"} {
		assert.Equal(t, actor, entries[i].Actor)
		assert.Equal(t, model.Change{Action: model.Create, Kind: model.KindPortalLink, Name: "acme"}, entries[i].Change)
		assert.NotContains(t, audit.Body, links[i][len("/portal/enter/"):])
	}
	assert.Contains(t, admin.Get("/console/audit").Text(), "admin@example.com created the portal link acme")
}

// issuer creates links, through the console or the API.
type issuer struct {
	invitation, portalLink func() string
}

func operatorIssuer(q *apptest.Instance) issuer {
	admin := q.SignIn("admin")
	return issuer{
		invitation: func() string {
			return admin.Post("/console/new/operator", "email", "new@example.com", "role", "admin").Link()
		},
		portalLink: func() string { return admin.Post("/console/accounts/acme/portal-link").Link() },
	}
}

func tokenIssuer(q *apptest.Instance) issuer {
	bearer := "Authorization: Bearer " + q.API("POST /tokens", `{"name": "app", "role": "admin"}`).Secret()
	return issuer{
		invitation: func() string {
			return q.Do("POST /api/v1/operators", `{"email": "new@example.com", "role": "admin"}`, bearer).Link()
		},
		portalLink: func() string { return q.Do("POST /api/v1/accounts/acme/portal-links", "", bearer).Link() },
	}
}

func TestLinksEndWithTheirIssuer(t *testing.T) {
	for name, c := range map[string]struct {
		issuer      func(*apptest.Instance) issuer
		route, body string
	}{
		"an admin is removed": {operatorIssuer, "DELETE /operators/admin@example.com", ""},
		"an admin is demoted": {operatorIssuer, "PATCH /operators/admin@example.com", `{"role": "viewer"}`},
		"a token is deleted":  {tokenIssuer, "DELETE /tokens/app", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, oneAccount)
			owner := q.API("POST /operators", `{"email": "owner@example.com", "role": "admin"}`).Link()
			q.Visitor().Post(owner, "password", apptest.Password).Expect(http.StatusSeeOther)
			othersLink, othersCustomer := q.API("POST /accounts/acme/portal-links", "").Link(), q.Customer("acme")

			issuer := c.issuer(q)
			invitation, portalLink, customer := issuer.invitation(), issuer.portalLink(), q.Visitor().Enter(issuer.portalLink())
			q.Visitor().Get(invitation).Expect(http.StatusOK)
			customer.Get("/portal/keys").Expect(http.StatusOK)

			assert.Less(t, q.API(c.route, c.body).Status, http.StatusMultipleChoices)
			q.Visitor().Post(invitation, "password", apptest.Password).Expect(http.StatusNotFound)
			q.Visitor().Post(portalLink).Expect(http.StatusNotFound)
			customer.Get("/portal/keys").Expect(http.StatusSeeOther)

			q.Visitor().Enter(othersLink)
			othersCustomer.Get("/portal/keys").Expect(http.StatusOK)
		})
	}
}

func TestAPasswordLinkForAnotherEndsWithItsIssuer(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "")
	owner := q.API("POST /operators", `{"email": "owner@example.com", "role": "admin"}`).Link()
	q.Visitor().Post(owner, "password", apptest.Password).Expect(http.StatusSeeOther)
	link := q.SignIn("admin").Post("/console/operators/link?email=owner@example.com").Link()

	q.API("PATCH /operators/admin@example.com", `{"role": "admin"}`).Expect(http.StatusOK)
	q.Visitor().Get(link).Expect(http.StatusOK)
	q.API("DELETE /operators/admin@example.com", "").Expect(http.StatusNoContent)
	q.Visitor().Post(link, "password", "another-long-password").Expect(http.StatusNotFound)
}

func TestTheOperatorsPageSaysWhenAnInvitationIsNoLongerValid(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, oneAccount)
	q.API("POST /operators", `{"email": "ann@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	q.Clock.Advance(48 * time.Hour)
	q.API("POST /operators", `{"email": "bob@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	q.Clock.Advance(24 * time.Hour)

	admin := q.SignIn("admin")
	list := admin.Get("/console/operators").Text()
	assert.Contains(t, list, "ann@example.com viewer Invitation no longer valid Change role Invite again")
	assert.Contains(t, list, "bob@example.com viewer Invited")
	assert.Contains(t, list, "admin@example.com admin Change role")

	admin.Post("/console/operators/link?email=ann@example.com").Expect(http.StatusOK)
	assert.Contains(t, admin.Get("/console/operators").Text(), "ann@example.com viewer Invited")
}
