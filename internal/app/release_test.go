package app_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const releases = "testdata/releases"

var release = flag.String("release", "", "keep what this build stores in "+releases+", under this name")

// recordedReads are the calls whose answers a release keeps beside its state.
var recordedReads = strings.Fields(`
	/plans /plans/every/versions /plans/public/usage?ip=2001:db8::1 /accounts /keys /tokens /operators /settings /requests
	/accounts/acme/usage /accounts/acme/keys/main/usage?user=u42&ip=198.51.100.7 /accounts/acme/usage?from=2026-02-01
	/accounts/acme/billing-periods /billing?period=current /billing?period=previous
	/accounts/acme/usage?by=endpoint /usage?by=user /accounts/studio/usage?by=label:model
	/accounts/studio/credits /accounts/studio/balance /networks /mail /billing?period=current&by=label:project
	/events /webhooks /webhooks/desk/deliveries /audit`)

// correctedFields are the parts of a release's answers that were wrong, by release and path.
var correctedFields = map[string][]string{
	// It widened a date to days of UTC, though a date is a day in the account's zone.
	"v0.1.0/accounts/acme/usage?from=2026-02-01": {"from", "to", "series"},
}

// expectation holds the secrets that a release issued and the responses that its API gave.
type expectation struct {
	Held userSecrets
	// Features is nil for the first release.
	Features *featureSecrets
	Answers  map[string]json.RawMessage
}

// If this fails, the change would lose the data of someone who upgrades. Add a
// migration, or go on reading the old format; do not rewrite a published release.
func TestOpeningWhatEachReleaseStored(t *testing.T) {
	t.Parallel()
	folders, err := os.ReadDir(releases)
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { openRelease(t, filepath.Join(releases, folder.Name())) })
	}
}

func TestOpeningWhatThisBuildStores(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if *release != "" {
		folder = filepath.Join(releases, *release)
		require.NoError(t, os.MkdirAll(folder, 0o755))
	}
	q, held := startPopulated(t)
	q, features := addFeatures(t, q)
	expected := expectation{Held: held, Features: &features, Answers: map[string]json.RawMessage{}}
	for _, path := range recordedReads {
		expected.Answers[path] = json.RawMessage(q.API("GET "+path, "").Expect(http.StatusOK).Body)
	}
	q.Stop()
	assertComplete(t, q)
	writeJSON(t, filepath.Join(folder, "expected.json"), expected)
	dumpPostgres(t, q, filepath.Join(folder, "postgres.sql"))
	dumpRedis(t, q, filepath.Join(folder, "redis.json"))
	openRelease(t, folder)
}

func openRelease(t *testing.T, folder string) {
	t.Helper()
	expected := readJSON[expectation](t, filepath.Join(folder, "expected.json"))
	held := expected.Held
	receiver, delivered := receiveWebhooks(t, held.WebhookSecret)
	moveWebhook := strings.NewReplacer(held.WebhookURL, receiver)
	q := apptest.Start(t, "", allowPrivateWebhooks, apptest.WithMail, func(i *apptest.Instance) {
		i.Clock.Set(populatedAt)
		script, err := os.ReadFile(filepath.Join(folder, "postgres.sql"))
		require.NoError(t, err)
		i.Config.DatabaseURL = testenv.Database(t) // the dump creates its own schema
		testenv.Execute(t, i.Config.DatabaseURL, moveWebhook.Replace(string(script)))
		loadRedis(t, i, filepath.Join(folder, "redis.json"))
	})

	for path, recorded := range expected.Answers {
		var then map[string]any
		require.NoError(t, json.Unmarshal([]byte(moveWebhook.Replace(string(recorded))), &then))
		for _, field := range correctedFields[filepath.Base(folder)+path] {
			delete(then, field)
		}
		assertCovers(t, path, then, apptest.Decode[any](q.API("GET "+path, "").Expect(http.StatusOK)))
	}
	tryCounters(t, q, held)
	tryCredentials(t, q, held)

	q.Clock.Advance(time.Minute)
	apptest.Eventually(t, "the pending event is delivered", func() bool { return len(delivered) > 0 })
	require.NoError(t, <-delivered, "its signature")
	if expected.Features != nil {
		tryFeatures(t, q, *expected.Features)
	}
}

func tryCounters(t *testing.T, q *apptest.Instance, held userSecrets) {
	t.Helper()
	used := func() string {
		var figures []string
		for _, rule := range q.Check(byAcme + `"route": "GET /stream", "peek": true}`).Answer().Rules {
			figures = append(figures, fmt.Sprint(rule.Name, "=", rule.Used))
		}
		return strings.Join(figures, " ")
	}
	assert.True(t, q.Check(repeatedCheck).Expect(http.StatusOK).Answer().Replayed)
	assert.Equal(t, "fixed=18 sliding=24 log=25 token=25 leaky=24 slots=1 daily=25 monthly=25 tokens=1200 person=24 address=24 key:budget=25", used())

	settlement := `{"reservation": "` + held.Reservation + `", "cost": 4, "units": {"tokens": 800}}`
	assert.False(t, q.Do("POST /check/settle", settlement, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK).Answer().Replayed)
	assert.Equal(t, "fixed=12 sliding=18 log=19 token=19 leaky=18 slots=0 daily=19 monthly=19 tokens=1100 person=18 address=18 key:budget=19", used())
}

func tryCredentials(t *testing.T, q *apptest.Instance, held userSecrets) {
	t.Helper()
	q.Do("GET /check", "", "X-API-Key: "+held.RotatedKey).Expect(http.StatusOK)
	q.Check(`{"key": "the-former-secret-of-acme"}`).Expect(http.StatusOK)
	q.Check(`{"key": "the-revoked-secret-of-acme"}`).Expect(http.StatusUnauthorized)
	q.Do("GET /api/v1/plans", "", "Authorization: Bearer "+held.Token).Expect(http.StatusOK)
	q.Do("GET /console/accounts/acme", "", "Cookie: quotaline_console_session="+held.OperatorSession).Expect(http.StatusOK)
	q.Do("GET /portal", "", "Cookie: quotaline_portal_session="+held.CustomerSession).Expect(http.StatusOK)
	q.Visitor().Enter(held.PortalLink)
	q.Visitor().Post("/console/sign-in", "email", "admin@example.com", "password", apptest.Password).Expect(http.StatusSeeOther)
	q.API("POST /accounts", `{"name": "newcomer", "plan": "every", "keys": [{"name": "main"}]}`).Expect(http.StatusCreated)
}

// receiveWebhooks reports whether each delivery was signed with the secret.
func receiveWebhooks(t *testing.T, secret string) (url string, _ <-chan error) {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	verdicts := make(chan error, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		verdicts <- verifier.VerifyIgnoringTimestamp(body, r.Header)
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL + "/hook", verdicts
}

// assertCovers asserts that a response has not changed, except for added fields.
func assertCovers(t *testing.T, path string, then, now any) {
	t.Helper()
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			assertCovers(t, path+"."+name, value, fields[name])
		}
	case []any:
		if items, _ := now.([]any); assert.Len(t, items, len(then), path) {
			for i := range then {
				assertCovers(t, fmt.Sprintf("%s[%d]", path, i), then[i], items[i])
			}
		}
	default:
		assert.Equal(t, then, now, path)
	}
}
