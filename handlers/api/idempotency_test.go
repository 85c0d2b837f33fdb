package api_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

const (
	repeatConfig = `
plans:
  - {name: basic, rules: [{name: monthly, limit: 100, window: month}, {name: tried, limit: 1, window: 1m, mode: shadow}]}
accounts:
  - {name: acme, plan: basic, keys: [{name: main, secret: the-main-key-of-acme}]}
  - {name: other, plan: basic}`
	firstKey   = "Idempotency-Key: first"
	topUp      = `{"rule": "monthly", "amount": 5}`
	newAccount = `{"name": "fresh", "plan": "basic", "keys": [{"name": "main"}]}`
)

func startForRepeats(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, repeatConfig, apptest.WithMail, func(i *apptest.Instance) { i.Config.AllowPrivateWebhooks = true })
}

// writeMarkers returns values that every write changes, such as the revision.
func writeMarkers(t *testing.T, q *apptest.Instance) []int64 {
	t.Helper()
	return testenv.Query[int64](t, q.Config.DatabaseURL, `
		SELECT unnest(ARRAY[revision, (SELECT count(*) FROM audit), (SELECT count(*) FROM links), (SELECT count(*) FROM events)]) FROM installation`)
}

func assertSameResponse(t *testing.T, first, repeat apptest.Response, route string) {
	t.Helper()
	first.Header.Del("Date")
	repeat.Header.Del("Date")
	assert.Equal(t, first.Status, repeat.Status, route)
	assert.Equal(t, first.Header, repeat.Header, route)
	assert.Equal(t, first.Body, repeat.Body, route)
}

func monthlyLimit(q *apptest.Instance) int64 {
	return q.Check(`{"account": "acme", "peek": true}`).Answer().Limit
}

func TestEveryPostIsCarriedOutOnce(t *testing.T) {
	q := startForRepeats(t)
	peer := q.Peer()
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	q.API("POST /accounts/other/requests", topUp).Expect(http.StatusCreated)

	var covered []string
	paths := strings.NewReplacer(":plan", "basic", ":account", "acme", ":key", "main", ":rule", "tried", ":email", "a@example.com", ":webhook", "desk",
		":id/decline", "1/decline", ":id/grant", "2/grant")
	for _, post := range []struct {
		path, body string
		status     int
	}{
		{"/config/apply", `accounts: [{name: filed, plan: basic, keys: [{name: main}]}]`, 200},
		{"/plans/:plan/preview", `{}`, 200},
		{"/plans/:plan/rules/:rule/enforce", ``, 200},
		{"/accounts", newAccount, 201},
		{"/accounts/:account/overrides", `{"rule": "monthly", "extra": 7}`, 200},
		{"/accounts/:account/top-ups", topUp, 200},
		{"/accounts/:account/credits", `{"id": "first", "amount": "$5"}`, 201},
		{"/accounts/:account/portal-links", ``, 201},
		{"/accounts/:account/keys", `{"name": "second"}`, 201},
		{"/keys/lookup", `{"secret": "the-main-key-of-acme"}`, 200},
		{"/accounts/:account/keys/:key/rotate", ``, 200},
		{"/accounts/:account/requests", topUp, 201},
		{"/requests/:id/decline", ``, 200},
		{"/requests/:id/grant", ``, 200},
		{"/networks", `{"cidr": "192.0.2.0/24", "action": "block"}`, 201},
		{"/tokens", `{"name": "deploy", "role": "check"}`, 201},
		{"/operators", `{"email": "a@example.com", "role": "viewer"}`, 201},
		{"/operators/:email/password-links", ``, 201},
		{"/webhooks", `{"name": "desk", "url": "` + receiver.URL + `"}`, 201},
		{"/webhooks/:webhook/test", ``, 202},
		{"/mail/test", `{"to": "a@example.com"}`, 202},
	} {
		covered = append(covered, "POST /api/v1"+post.path)
		route, key := "POST "+paths.Replace(post.path), "Idempotency-Key: "+post.path
		first := q.API(route, post.body, key).Expect(post.status)
		assert.Equal(t, "application/json", first.Header.Get("Content-Type"), route)
		before := writeMarkers(t, q)
		q.Clock.Advance(time.Second)
		assertSameResponse(t, first, q.API(route, post.body, key), route)
		assertSameResponse(t, first, peer.API(route, post.body, key), route)
		for _, other := range []apptest.Response{
			q.API(route, post.body+" ", key), q.API(route+"?prune=true", post.body, key), q.API("POST /accounts/other/top-ups", post.body, key),
		} {
			assert.Contains(t, other.Expect(http.StatusUnprocessableEntity).Detail(), "Idempotency-Key was used for another", route)
		}
		assert.Equal(t, before, writeMarkers(t, q), route)
	}
	assert.ElementsMatch(t, covered, slices.DeleteFunc(q.Routes(), func(route string) bool { return !strings.HasPrefix(route, "POST /api/v1/") }))
	assert.Empty(t, q.Log.String()+peer.Log.String())
}

func TestAnIdempotentWriteAnswersAndTakesEffectLikeAnyOther(t *testing.T) {
	q := startForRepeats(t)
	created := q.API("POST /accounts", newAccount, firstKey).Expect(http.StatusCreated)
	account := apptest.Decode[struct {
		Keys    []struct{ Name string }
		Secrets []struct{ Secret string }
	}](created)
	require.Len(t, account.Keys, 1, "the answer is read from the transaction")
	q.Do("GET /check", "", "X-API-Key: "+account.Secrets[0].Secret).Expect(http.StatusOK)
	assert.Equal(t, q.API("GET /accounts/fresh", "").Header.Get("ETag"), created.Header.Get("ETag"))
}

// There are more requests than pooled connections, and each is duplicated on both instances.
func TestConcurrentRepeatsGetOneAnswer(t *testing.T) {
	const keys, repeats = 6, 4
	q := startForRepeats(t)
	instances := []*apptest.Instance{q, q.Peer()}
	var (
		topUps, creations [keys][repeats]apptest.Response
		sending           sync.WaitGroup
	)
	for key := range keys {
		for repeat := range repeats {
			instance := instances[repeat%2]
			sending.Go(func() {
				topUps[key][repeat] = instance.API("POST /accounts/acme/top-ups", topUp, fmt.Sprint("Idempotency-Key: top-up-", key))
			})
			sending.Go(func() {
				creations[key][repeat] = instance.API("POST /accounts/other/keys", fmt.Sprintf(`{"name": "k%d"}`, key), fmt.Sprint("Idempotency-Key: key-", key))
			})
		}
	}
	sending.Wait()
	for key := range keys {
		for repeat := range repeats {
			assertSameResponse(t, topUps[key][0].Expect(http.StatusOK), topUps[key][repeat], "top-up")
			assertSameResponse(t, creations[key][0].Expect(http.StatusCreated), creations[key][repeat], "key")
		}
	}
	for _, instance := range instances {
		assert.EqualValues(t, 100+keys*5, monthlyLimit(instance))
	}
}

func TestAnIdempotencyKeyBelongsToOneTokenFor24Hours(t *testing.T) {
	q := startForRepeats(t)
	other := "Authorization: Bearer " + q.API("POST /tokens", `{"name": "other", "role": "admin"}`).Secret()
	q.API("POST /accounts/acme/top-ups", topUp, firstKey).Expect(http.StatusOK)
	q.Do("POST /api/v1/accounts/acme/top-ups", topUp, firstKey, other).Expect(http.StatusOK)
	assert.EqualValues(t, 110, monthlyLimit(q))

	for _, step := range []struct {
		wait  time.Duration
		limit int64
	}{{24*time.Hour - time.Second, 110}, {time.Second, 115}, {time.Second, 115}} {
		q.Clock.Advance(step.wait)
		q.API("POST /accounts/acme/top-ups", topUp, firstKey).Expect(http.StatusOK)
		assert.Equal(t, step.limit, monthlyLimit(q))
	}

	q.Peer() // an instance deletes what has expired when it starts
	apptest.Eventually(t, "the other token's record is deleted", func() bool {
		return len(testenv.Query[bool](t, q.Config.DatabaseURL, "SELECT true FROM idempotency_records")) == 1
	})
}

func TestFailuresAreNotKept(t *testing.T) {
	q := startForRepeats(t)
	assert.Contains(t, q.API("POST /accounts/fresh/top-ups", topUp, firstKey).Expect(http.StatusNotFound).Detail(), "no account named")
	q.API("POST /accounts/fresh/top-ups", `{`, firstKey).Expect(http.StatusBadRequest)
	q.API("POST /accounts/fresh/top-ups", strings.Repeat(" ", 1<<20+1), firstKey).Expect(http.StatusRequestEntityTooLarge)
	q.API("POST /accounts", newAccount).Expect(http.StatusCreated)
	q.API("POST /accounts/fresh/top-ups", topUp, firstKey).Expect(http.StatusOK)
}

func TestAWriteWhoseAnswerCannotBeStoredIsNotMade(t *testing.T) {
	q := startForRepeats(t)
	before := writeMarkers(t, q)
	testenv.Execute(t, q.Config.DatabaseURL, "ALTER TABLE idempotency_records ADD CONSTRAINT broken CHECK (false)")
	failed := q.API("POST /accounts", newAccount, firstKey)
	assert.GreaterOrEqual(t, failed.Status, http.StatusInternalServerError)
	assert.Empty(t, failed.Header.Get("ETag"))
	assert.GreaterOrEqual(t, q.API("POST /config/apply", `accounts: [`+newAccount+`]`, firstKey).Status, http.StatusInternalServerError)
	assert.Equal(t, before, writeMarkers(t, q))
	q.Check(`{"account": "fresh"}`).Expect(http.StatusBadRequest)

	testenv.Execute(t, q.Config.DatabaseURL, "ALTER TABLE idempotency_records DROP CONSTRAINT broken")
	q.API("POST /accounts", newAccount, firstKey).Expect(http.StatusCreated)
}

func TestRequestsThatChangeNothingAreRepeatedToo(t *testing.T) {
	q := startForRepeats(t)
	const file = `accounts: [{name: acme, plan: basic, suspended: false}]`
	before := writeMarkers(t, q)
	unchanged := q.API("POST /config/apply", file, firstKey).Expect(http.StatusOK)
	dryRun := q.API("POST /config/apply?dry_run=true", `plans: [{name: gold}]`, "Idempotency-Key: dry").Expect(http.StatusOK)
	assert.Contains(t, dryRun.Body, "gold")
	assert.Equal(t, before, writeMarkers(t, q))

	q.Apply(`{plans: [{name: gold}], accounts: [{name: acme, plan: basic, suspended: true}]}`)
	assertSameResponse(t, unchanged, q.API("POST /config/apply", file, firstKey), "no change")
	assertSameResponse(t, dryRun, q.API("POST /config/apply?dry_run=true", `plans: [{name: gold}]`, "Idempotency-Key: dry"), "dry run")
	q.Check(`{"account": "acme"}`).Expect(http.StatusForbidden)
}

func TestStoredAnswersNeedTheToken(t *testing.T) {
	q := startForRepeats(t)
	secret := q.API("POST /accounts/acme/keys/main/rotate", "", firstKey).Secret()
	row := testenv.Query[string](t, q.Config.DatabaseURL, "SELECT r::text FROM idempotency_records r")
	require.Len(t, row, 1)
	for _, plain := range []string{secret, "first", "\x1f\x8b\x08\x00\x00"} { // the last is the gzip header, which would show unencrypted data
		assert.NotContains(t, row[0], hex.EncodeToString([]byte(plain)))
	}
	assert.NotContains(t, row[0], model.HashOf(apptest.Token).String())

	// The same request is stored differently under another token, so its digest cannot be guessed.
	other := "Authorization: Bearer " + q.API("POST /tokens", `{"name": "other", "role": "admin"}`).Secret()
	q.Do("POST /api/v1/accounts/acme/keys/main/rotate", "", firstKey, other).Expect(http.StatusOK)
	assert.Len(t, testenv.Query[string](t, q.Config.DatabaseURL, "SELECT DISTINCT fingerprint::text FROM idempotency_records"), 2)
}

func TestAnAccountsAnswersAreErasedWithIt(t *testing.T) {
	q := startForRepeats(t)
	const limit = `{"rule": "monthly", "limit": 2}`
	q.API("POST /accounts", newAccount, firstKey).Expect(http.StatusCreated)
	q.API("POST /accounts/fresh/overrides", limit).Expect(http.StatusOK)
	q.API("POST /accounts/fresh/overrides", limit, "Idempotency-Key: unchanged").Expect(http.StatusOK)
	q.API("POST /config/apply?dry_run=true", `accounts: [{name: fresh, suspended: true}]`, "Idempotency-Key: dry").Expect(http.StatusOK)
	kept := q.API("POST /accounts/acme/top-ups", topUp, "Idempotency-Key: kept").Expect(http.StatusOK)

	q.API("DELETE /accounts/fresh", "").Expect(http.StatusNoContent)
	assert.Len(t, testenv.Query[bool](t, q.Config.DatabaseURL, "SELECT true FROM idempotency_records WHERE answer IS NOT NULL"), 1)
	assert.Contains(t, q.API("POST /accounts", newAccount, firstKey).Expect(http.StatusNotFound).Detail(), "already succeeded")
	q.API("GET /accounts/fresh", "").Expect(http.StatusNotFound)
	assertSameResponse(t, kept, q.API("POST /accounts/acme/top-ups", topUp, "Idempotency-Key: kept"), "another account")
}
