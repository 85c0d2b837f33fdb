package console_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestAColleaguesSaveOfAnotherFieldStays(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/accounts/acme/edit").Form("#submit", "display_name", "Mine")
	q.API("PATCH /accounts/acme", `{"time_zone": "Asia/Tokyo"}`).Expect(http.StatusOK)
	admin.Send(form).Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"display_name":"Mine","plan":"basic","time_zone":"Asia/Tokyo"`)
}

func TestAColleaguesSaveOfTheSameFieldIsShownBeforeItIsReplaced(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get(keyPage+"/edit").Form("#submit", "budget", "100")
	q.API("PATCH /accounts/acme/keys/main", `{"budget": 5000, "expires_at": "2030-01-01"}`).Expect(http.StatusOK)
	warned := admin.Send(form).Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, warned.Find("#field-budget-problem").Text(), "Someone changed this to “5,000” while you were editing")
	assert.Contains(t, q.API("GET /accounts/acme/keys/main", "").Body, `"budget":5000`)

	admin.Send(warned.Form("#submit")).Expect(http.StatusSeeOther)
	assert.Contains(t, q.API("GET /accounts/acme/keys/main", "").Body, `"budget":100,"expires_at":"2030-01-01T00:00:00Z"`)
}

func TestAFieldThatWasLeftAloneKeepsItsLineBreak(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	q.API("PATCH /accounts/acme", `{"display_name": "Acme\nLabs"}`).Expect(http.StatusOK)
	admin.Send(admin.Get("/console/accounts/acme/edit").Form("#submit", "display_name", "AcmeLabs", "time_zone", "Asia/Tokyo"))
	assert.Contains(t, q.API("GET /accounts/acme", "").Body, `"display_name":"Acme\nLabs","plan":"basic","time_zone":"Asia/Tokyo"`)
}

func TestAFormIsNotAppliedToWhatHasTakenOverItsName(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	q.API("POST /tokens", `{"name": "app", "role": "check"}`).Expect(http.StatusCreated)
	open := func(paths ...string) (forms []apptest.Form) {
		for _, path := range paths {
			forms = append(forms, admin.Get(path).Form("#submit"))
		}
		return forms
	}
	assertRefused := func(forms []apptest.Form) {
		audit := q.API("GET /audit", "").Body
		for _, form := range forms {
			assert.Contains(t, admin.Send(form).Expect(http.StatusConflict).Text(), "something else has its name now", form.Action)
		}
		assert.Equal(t, audit, q.API("GET /audit", "").Body)
	}

	forms := open(keyPage+"/edit", keyPage+"/rotate", keyPage+"/revoke", "/console/tokens/app/delete")
	q.API("PATCH /accounts/acme/keys/main", `{"name": "old"}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/keys", `{"name": "main"}`).Expect(http.StatusCreated)
	q.API("DELETE /tokens/app", "").Expect(http.StatusNoContent)
	q.API("POST /tokens", `{"name": "app", "role": "check"}`).Expect(http.StatusCreated)
	assertRefused(forms)

	forms = open("/console/accounts/acme/edit", "/console/accounts/acme/suspend", "/console/accounts/acme/delete")
	q.API("PATCH /accounts/acme", `{"name": "old"}`).Expect(http.StatusOK)
	q.API("POST /accounts", `{"name": "acme", "plan": "basic"}`).Expect(http.StatusCreated)
	assertRefused(forms)
}

func TestAPlanThatHasChangedIsNotDeletedUnseen(t *testing.T) {
	q := start(t)
	q.Apply("plans: [{name: spare}]")
	admin := q.SignIn("admin")
	form := admin.Get("/console/plans/spare/delete").Form("#submit")
	q.Apply("plans: [{name: spare, anonymous: true}]")
	assert.Contains(t, admin.Send(form).Expect(http.StatusPreconditionFailed).Text(), "all requests without a key")
}

func TestAColleaguesLogoIsNotReplacedUnwarned(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/settings").Form("#submit", "logo", "GIF89a mine")
	q.API("PATCH /settings", `{"logo": "R0lGODlh"}`).Expect(http.StatusOK)
	warned := admin.Send(form).Expect(http.StatusUnprocessableEntity)
	assert.Equal(t, "GIF89a", admin.Get("/portal/logo").Body)
	admin.Send(warned.Form("#submit", "logo", "GIF89a mine")).Expect(http.StatusSeeOther)
	assert.Equal(t, "GIF89a mine", admin.Get("/portal/logo").Body)
}

func TestAClearedNameIsNotSaved(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	for _, page := range []string{keyPage + "/edit", "/console/accounts/acme/edit"} {
		for _, blank := range []string{"", "  "} {
			refused := admin.Send(admin.Get(page).Form("#submit", "name", blank)).Expect(http.StatusUnprocessableEntity)
			assert.Equal(t, "Is required.", refused.Find("#field-name-problem").Text(), page)
		}
	}
	admin.Send(admin.Get("/console/events/thresholds").Form("#submit", "quota_thresholds", "")).Expect(http.StatusSeeOther)
}

func TestAFormSentAfterItsSessionEndedLeadsBackToItsPage(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	form := admin.Get("/console/accounts/acme").Form(".portal-link")
	admin.Post("/console/sign-out")
	refused := admin.Send(form, "Referer: "+q.URL+"/console/accounts/acme?range=7d").Expect(http.StatusSeeOther)
	assert.Equal(t, "/console/sign-in?next=%2Fconsole%2Faccounts%2Facme%3Frange%3D7d", refused.Header.Get("Location"))
}

func TestALogoOverTheLimitIsRefusedBesideItsField(t *testing.T) {
	q := start(t)
	admin := q.SignIn("admin")
	for _, size := range []int{256<<10 + 1, 5 << 20} {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		logo, err := form.CreateFormFile("logo", "logo.gif")
		require.NoError(t, err)
		_, err = logo.Write(append([]byte("GIF89a"), make([]byte, size-6)...))
		require.NoError(t, err)
		require.NoError(t, form.WriteField("product_name", "Snip"))
		require.NoError(t, form.Close())

		refused := q.Do("POST /console/settings", body.String(), admin.Cookie(), "Content-Type: "+form.FormDataContentType())
		assert.Equal(t, "Must be at most 256 KiB.", refused.Find("#field-logo-problem").Text(), size)
		assert.Equal(t, "Snip", refused.Find("#field-product_name").AttrOr("value", ""), size)
	}
}

func TestOnlyThePagesCSVHasAByteOrderMark(t *testing.T) {
	q := start(t)
	q.Apply("accounts: [{name: acme, display_name: Müller, plan: basic}]")
	plain := q.API("GET /billing?period=current&format=csv", "").Expect(http.StatusOK).Body
	assert.Regexp(t, "^account,.*\nacme,Müller,", plain)
	viewer := q.SignIn("viewer")
	assert.Equal(t, "\uFEFF"+plain, viewer.Get("/console/billing/export?period=current&format=csv").Body)
	assert.Regexp(t, `^\{`, viewer.Get("/console/billing/export?period=current&format=json").Body)
}
