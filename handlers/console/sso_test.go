package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/app"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/ssotest"
)

// roleOf returns what a visitor's session allows.
func roleOf(visitor *apptest.Visitor) string {
	return map[int]string{http.StatusOK: "admin", http.StatusForbidden: "viewer", http.StatusSeeOther: "none"}[visitor.Get("/console/settings").Status]
}

func operatorsOf(q *apptest.Instance) []model.Operator {
	return apptest.Decode[report.List[model.Operator]](q.API("GET /operators", "")).Items
}

// refusalOf returns what a person is told whose single sign-on must fail.
func refusalOf(q *apptest.Instance, person mockoidc.User) string {
	return q.Visitor().FinishSSO(q.BeginSSO(person)).Expect(http.StatusForbidden).Text()
}

func withoutPasswords(i *apptest.Instance) { i.Config.NoPasswords = true }

func TestARoleFromAGroupIsWorkedOutAtEachSignIn(t *testing.T) {
	q := start(t, apptest.WithSSO)
	first := q.SignInBySSO(ssotest.Person("ann", "staff", "viewers", "admins"))
	assert.Equal(t, "admin", roleOf(first))
	portalLink := first.Post("/console/accounts/acme/portal-link").Link()

	assert.Equal(t, "viewer", roleOf(q.SignInBySSO(ssotest.Person("ann", "viewers"))))
	assert.Equal(t, "viewer", roleOf(first))
	q.Visitor().Post(portalLink).Expect(http.StatusNotFound)

	assert.Contains(t, refusalOf(q, ssotest.Person("ann", "staff", "Admins")), "are no longer in a group")
	assert.Equal(t, "none", roleOf(first))
	assert.Empty(t, operatorsOf(q))
	assert.Contains(t, q.Log.String(), `email=ann@example.com verified=true has_groups_claim=true groups="[staff Admins]"`)
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `"actor":"single sign-on","action":"delete","kind":"operator"`)

	again := q.SignInBySSO(ssotest.Person("ann", "admins"))
	q.Clock.Advance(12 * time.Hour)
	assert.Equal(t, "none", roleOf(again), "so a lost group takes effect within that time")
}

func TestARoleFromAGroupAllowsNoPassword(t *testing.T) {
	q := start(t, apptest.WithSSO)
	firstOperatorLink := apptest.LinkIn(q.Out.String())
	ann := q.SignInBySSO(ssotest.Person("ann", "admins"))
	assert.Contains(t, q.API("POST /operators/ann@example.com/password-links", "").Expect(http.StatusConflict).Detail(), "can have no password")
	q.API("PATCH /operators/ann@example.com", `{"role": "viewer"}`).Expect(http.StatusConflict)
	q.API("POST /operators", `{"email": "ann@example.com", "role": "admin"}`).Expect(http.StatusConflict)
	assert.NotRegexp(t, "Password link|Change role", ann.Get("/console/operators").Text())

	assert.Empty(t, apptest.LinkIn(q.Peer().Out.String()), "an admin has joined, though without a password")
	refusalOf(q, ssotest.Person("ann"))
	q.Visitor().Get(firstOperatorLink).Expect(http.StatusNotFound)
}

func TestAnInvitationMatchesAVerifiedAddressAndThenOneIdentity(t *testing.T) {
	q := start(t, apptest.WithSSO)
	assert.Contains(t, refusalOf(q, ssotest.Person("ann")), "has no invitation")
	link := q.API("POST /operators", `{"email": "ann@example.com", "role": "viewer"}`).Link()
	assert.Equal(t, 1, q.Visitor().Get(link).Find("#sso").Length())
	for _, groups := range [][]string{nil, {"admins"}} {
		assert.Contains(t, refusalOf(q, &mockoidc.MockUser{Subject: "eve", Email: "ann@example.com", Groups: groups}), "has not verified")
	}

	ann := ssotest.Person("ann", "admins")
	ann.Email = "Ann@Example.com"
	assert.Equal(t, "viewer", roleOf(q.SignInBySSO(ann)), "an invited operator's role is the one set here")
	q.Visitor().Get(link).Expect(http.StatusNotFound)
	ann.Email, ann.Groups = "renamed@example.com", nil
	assert.Equal(t, "viewer", roleOf(q.SignInBySSO(ann)))

	impostor := &mockoidc.MockUser{Subject: "eve", Email: "ann@example.com", EmailVerified: true, Groups: []string{"admins"}}
	assert.Contains(t, refusalOf(q, impostor), "bound to another identity")
	assert.Contains(t, refusalOf(q.Peer(apptest.WithSSO), ssotest.Person("ann")), "bound to another identity", "the same subject of another issuer")

	operators := operatorsOf(q)
	require.Len(t, operators, 1)
	assert.True(t, operators[0].Joined && operators[0].UsesSSO && !operators[0].RoleFromGroup)
	q.Visitor().Post(q.API("POST /operators/ann@example.com/password-links", "").Link(), "password", apptest.Password).Expect(http.StatusSeeOther)
}

func TestAnInvitationEndsWithItsLink(t *testing.T) {
	q := start(t, apptest.WithSSO, withoutPasswords)
	leaver, ann := q.SignInBySSO(ssotest.Person("leaver", "admins")), ssotest.Person("ann")
	leaver.Post("/console/new/operator", "email", ann.Email, "role", "admin").Expect(http.StatusOK)
	refusalOf(q, ssotest.Person("leaver"))
	assert.Contains(t, refusalOf(q, ann), "has no invitation that is still valid")

	q.API("POST /operators/ann@example.com/password-links", "").Expect(http.StatusCreated)
	q.API("POST /operators", `{"email": "bob@example.com", "role": "admin"}`).Expect(http.StatusCreated)
	q.Clock.Advance(72 * time.Hour)
	q.Provider.FastForward(72 * time.Hour)
	assert.Contains(t, refusalOf(q, ann), "has no invitation that is still valid")
	assert.Equal(t, "viewer", roleOf(q.SignInBySSO(ssotest.Person("bob", "viewers"))))

	q.API("POST /operators/ann@example.com/password-links", "").Expect(http.StatusCreated)
	assert.Equal(t, "admin", roleOf(q.SignInBySSO(ann)))
}

func TestAWrongReusedExpiredOrForeignStateOrCodeIsRefused(t *testing.T) {
	q := start(t, apptest.WithSSO)
	ann := ssotest.Person("ann", "admins")
	used := q.BeginSSO(ann)
	assert.Equal(t, "S256", used.Request.Get("code_challenge_method"))
	assert.Equal(t, q.URL+"/console/sso/callback", used.Request.Get("redirect_uri"))
	q.Peer(func(i *apptest.Instance) { i.Config.PublicURL = q.URL }).Visitor().FinishSSO(used).Expect(http.StatusSeeOther)

	const notThisBrowsers, notAccepted = "has been used, has expired, or was started in another browser", "did not accept this sign-in"
	for name, tamper := range map[string]func(mine *apptest.SSOAttempt) (want string){
		"no state":              func(a *apptest.SSOAttempt) string { a.Query.Del("state"); return notThisBrowsers },
		"a wrong state":         func(a *apptest.SSOAttempt) string { a.Query.Set("state", "wrong"); return notThisBrowsers },
		"no cookie":             func(a *apptest.SSOAttempt) string { a.Cookie = "Cookie: other=1"; return notThisBrowsers },
		"someone else's answer": func(a *apptest.SSOAttempt) string { a.Query = q.BeginSSO(ann).Query; return notThisBrowsers },
		"a reused state":        func(a *apptest.SSOAttempt) string { *a = used; return notThisBrowsers },
		"a wrong code":          func(a *apptest.SSOAttempt) string { a.Query.Set("code", "the-wrong-code"); return notAccepted },
		"a reused code":         func(a *apptest.SSOAttempt) string { a.Query["code"] = used.Query["code"]; return notAccepted },
		"someone else's code": func(a *apptest.SSOAttempt) string {
			a.Query["code"] = q.BeginSSO(ann).Query["code"]
			return notAccepted
		},
		"the provider's refusal": func(a *apptest.SSOAttempt) string {
			a.Query.Set("error", "access_denied")
			return `answered "access_denied"`
		},
	} {
		attempt, visitor := q.BeginSSO(ann), q.Visitor()
		want := tamper(&attempt)
		assert.Contains(t, visitor.FinishSSO(attempt).Expect(http.StatusForbidden).Text(), want, name)
		assert.Empty(t, visitor.Secret(), name)
	}
	late := q.BeginSSO(ann)
	q.Clock.Advance(15 * time.Minute)
	assert.Contains(t, q.Visitor().FinishSSO(late).Expect(http.StatusForbidden).Text(), notThisBrowsers)
	assert.NotContains(t, q.Log.String(), "the-wrong-code")
	assert.NotContains(t, q.Log.String(), q.Provider.ClientSecret)
}

func TestAnIDTokenForAnotherSignInIsRefused(t *testing.T) {
	q := start(t, apptest.WithSSO)
	const ann = `"email": "ann@example.com", "email_verified": true, "groups": ["admins"]`
	for _, claim := range []string{`"nonce": "other"`, `"nonce": ""`, `"aud": "other"`, `"iss": "https://other.example"`, `"exp": 1`, `"sub": ""`} {
		assert.Contains(t, refusalOf(q, ssotest.RawPerson{Subject: "ann", IDToken: "{" + ann + ", " + claim + "}"}), "could not be verified", claim)
	}
	assert.Contains(t, refusalOf(q, ssotest.RawPerson{Subject: "ann", IDToken: "{}", UserInfo: `{"sub": "other", ` + ann + "}"}), "could not be verified")
	assert.Empty(t, operatorsOf(q))
	q.SignInBySSO(ssotest.RawPerson{Subject: "ann", IDToken: "{" + ann + "}"})
}

func TestClaimsAsProvidersReallySendThem(t *testing.T) {
	q := start(t, apptest.WithSSO)
	for _, name := range []string{"quoted", "thin", "mixed"} {
		q.API("POST /operators", `{"email": "`+name+`@example.com", "role": "viewer"}`).Expect(http.StatusCreated)
	}
	person := func(subject, idToken, userInfo string) ssotest.RawPerson {
		return ssotest.RawPerson{Subject: subject, IDToken: "{" + idToken + "}", UserInfo: `{"sub": "` + subject + `"` + userInfo + "}"}
	}
	q.SignInBySSO(person("1", `"email": "quoted@example.com", "email_verified": "true"`, ""))
	q.SignInBySSO(person("2", "", `, "email": "thin@example.com", "email_verified": true`))
	assert.Equal(t, "admin", roleOf(q.SignInBySSO(person("3", `"email": "single@example.com", "groups": "admins"`, ""))))
	assert.Equal(t, "admin", roleOf(q.SignInBySSO(person("4", `"email": "late@example.com", "email_verified": true`, `, "groups": ["admins"]`))))
	q.SignInBySSO(ssotest.RawPerson{Subject: "3", IDToken: `{"email": "single@example.com", "groups": ["admins"]}`, UserInfo: "broken"})
	assert.Contains(t, refusalOf(q, ssotest.RawPerson{Subject: "3", IDToken: `{"email": "single@example.com"}`, UserInfo: "broken"}), "could not be verified")
	assert.Contains(t, q.API("GET /operators", "").Body, "single@example.com", "groups that are unknown are not lost")

	assert.Contains(t, refusalOf(q, person("5", `"email": "mixed@example.com"`, `, "email": "eve@example.com", "email_verified": true`)), "has not verified")
	assert.Contains(t, refusalOf(q, person("6", `"groups": ["admins"]`, "")), "sent no email address")
}

func TestSingleSignOnReturnsOnlyToThisSite(t *testing.T) {
	q := start(t, apptest.WithSSO)
	for next, want := range map[string]string{"/console/plans?search=a+b": "/console/plans?search=a+b", "https://elsewhere.example": "/console"} {
		button, err := url.Parse(q.Visitor().Get("/console/sign-in?next="+url.QueryEscape(next)).Find("#sso").AttrOr("href", ""))
		require.NoError(t, err)
		assert.Equal(t, want, button.Query().Get("next"))
	}
	attempt := q.BeginSSO(ssotest.Person("ann", "admins"))
	attempt.Cookie = strings.Replace(attempt.Cookie, "%2Fconsole", "%2F%2Felsewhere.example", 1)
	assert.Equal(t, "/console", q.Visitor().FinishSSO(attempt).Header.Get("Location"))
}

func TestAProviderThatIsDownLeavesPasswordsWorking(t *testing.T) {
	q := start(t, apptest.WithSSO)
	require.NoError(t, q.Provider.Server.Close())
	q = q.Peer()
	assert.Contains(t, q.Visitor().Get("/console/sso").Expect(http.StatusServiceUnavailable).Text(), "identity provider")
	assert.Equal(t, "admin", roleOf(q.SignIn("admin")))
}

func TestWithoutPasswordsNoneWorks(t *testing.T) {
	q := start(t, apptest.WithSSO)
	byPassword, bySSO := q.SignIn("admin"), q.SignInBySSO(ssotest.Person("ann", "admins"))
	link := q.API("POST /operators/admin@example.com/password-links", "").Link()
	q = q.Peer(withoutPasswords)
	assert.Equal(t, []string{"none", "admin"}, []string{roleOf(byPassword), roleOf(bySSO)})

	assert.Zero(t, q.Visitor().Get("/console/sign-in").Find("[type=password], #submit").Length())
	q.Visitor().Post("/console/sign-in", "email", "admin@example.com", "password", apptest.Password).Expect(http.StatusForbidden)
	q.Visitor().Post(link, "password", apptest.Password).Expect(http.StatusForbidden)
	assert.Contains(t, q.API("POST /operators/admin@example.com/password-links", "").Expect(http.StatusForbidden).Detail(), "--no-passwords")
	assert.Equal(t, "admin", roleOf(q.SignInBySSO(ssotest.Person("admin"))))
}

func TestTheFirstAdminWithoutPasswords(t *testing.T) {
	q := start(t, apptest.WithSSO, withoutPasswords)
	assert.Empty(t, apptest.LinkIn(q.Out.String()), "a group admits the first admin")

	for _, email := range []string{"typo@example.com", "ann@example.com", "ann@example.com"} {
		q = q.Peer(func(i *apptest.Instance) { i.Config.OIDCAdminGroup = "" })
		visitor := q.Visitor()
		visitor.Post(apptest.LinkIn(q.Out.String()), "email", email, "password", apptest.Password).Expect(http.StatusSeeOther)
		assert.Equal(t, "none", roleOf(visitor))
	}
	refusalOf(q, ssotest.Person("typo"))
	assert.Equal(t, "admin", roleOf(q.SignInBySSO(ssotest.Person("ann"))))
}

func TestReplacingTheLastAdminRevivesNoOldLink(t *testing.T) {
	q := start(t)
	old, admin := apptest.LinkIn(q.Out.String()), q.SignIn("admin")
	var out strings.Builder
	require.NoError(t, app.Database{DatabaseURL: q.Config.DatabaseURL}.PasswordLink(t.Context(), q.URL, "admin@example.com", true, app.Environment{Out: &out}))
	assert.Equal(t, "none", roleOf(admin))
	q.Visitor().Get(old).Expect(http.StatusNotFound)
	q.Visitor().Get(apptest.LinkIn(out.String())).Expect(http.StatusOK)
}

func TestWithoutSingleSignOnNoPageOffersIt(t *testing.T) {
	q := start(t)
	assert.NotContains(t, q.Visitor().Get("/console/sign-in").Body, "/console/sso")
	q.Visitor().Get("/console/sso").Expect(http.StatusNotFound)
	q.Visitor().Get("/console/sso/callback?state=a&code=b").Expect(http.StatusNotFound)
}
