package check_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const defaultPlan = "plans: [{name: free, default: true, rules: [{name: hour, limit: 3, window: 1h, per: account}]}]"

func byExternalID(id string) string {
	text, _ := json.Marshal(wire.Check{ExternalID: id})
	return string(text)
}

func accountsOf(q *apptest.Instance) []model.Account {
	return apptest.Decode[report.List[model.Account]](q.API("GET /accounts?limit=1000", "").Expect(http.StatusOK)).Items
}

func TestAnExternalIDNamesItsAccountExactly(t *testing.T) {
	q := start(t, "name: hour, limit: 2, window: 1h, per: account")
	q.API("PATCH /accounts/acme", `{"external_id": "auth0|5f7c"}`).Expect(http.StatusOK)

	answer := q.Check(byExternalID("auth0|5f7c")).Expect(http.StatusOK).Answer()
	assert.Equal(t, []string{"acme", "auth0|5f7c"}, []string{answer.Account, answer.ExternalID})
	assert.Equal(t, "auth0|5f7c", q.Do("GET /check", "", withKey).Expect(http.StatusOK).Header.Get(wire.HeaderExternalID))
	assert.NotContains(t, q.Do("GET /check", "", withKey).Expect(http.StatusTooManyRequests).Body, "auth0", "a refusal goes to the client")

	for _, other := range []string{"auth0|5F7C", " auth0|5f7c", "acme"} {
		assert.Contains(t, q.Check(byExternalID(other)).Expect(http.StatusBadRequest).Detail(), "no plan is the default")
	}
	q.API("PATCH /accounts/acme", `{"external_id": "moved"}`).Expect(http.StatusOK)
	assert.Equal(t, wire.SubjectUnknown, q.Check(byExternalID("auth0|5f7c")).Answer().Reason)
}

func TestAnUnknownIDGetsOneAccountOnTheDefaultPlan(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, defaultPlan)
	ids := []string{"User", "user", "ü 100%\n"}
	for _, id := range ids {
		assert.Equal(t, 3, q.Passes(4, byExternalID(id)), id)
	}
	accounts := accountsOf(q)
	require.Len(t, accounts, len(ids))
	for _, account := range accounts {
		assert.Contains(t, ids, account.ExternalID)
		assert.Regexp(t, `^acct-[a-z2-7]{14}$`, account.Name)
		assert.Equal(t, []string{"free", "check"}, []string{account.Plan, string(account.CreatedBy)})
	}
	assert.Contains(t, q.API("GET /audit?limit=1", "").Body, `"actor":"a check","action":"create","kind":"account"`)

	pruned := q.API("POST /config/apply?prune=true", "accounts: []").Expect(http.StatusOK)
	assert.Len(t, apptest.Decode[struct{ Skipped []string }](pruned).Skipped, len(ids))
	assert.Len(t, accountsOf(q), len(ids))
}

func TestTheHeaderKeepsDifferentIDsApart(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, defaultPlan)
	for _, id := range []string{"a+b@example.com", " a ", "ü\n\t", "%41"} {
		header := q.Check(byExternalID(id)).Expect(http.StatusOK).Header.Get(wire.HeaderExternalID)
		decoded, err := url.PathUnescape(header)
		require.NoError(t, err)
		assert.Equal(t, id, decoded, header)
	}
}

func TestOnlyARealCheckCreatesAnAccount(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, defaultPlan+"\nnetworks: [{cidr: 203.0.113.7, action: block}]")
	peek := q.Check(`{"external_id": "new", "peek": true}`).Expect(http.StatusOK).Answer()
	assert.Equal(t, "free", peek.Plan)
	assert.Contains(t, q.API("GET /try?subject=external_id:new", "").Expect(http.StatusOK).Body, `"creates_account":true`)
	q.Check(`{"external_id": "new", "ip": "203.0.113.7"}`).Expect(http.StatusForbidden)
	for _, body := range []string{
		`{"external_id": "new", "account": "acme"}`, `{"external_id": "new", "ip": "nowhere"}`,
		`{"external_id": "a\u0000b"}`, byExternalID(strings.Repeat("x", 257)),
		`{"external_id": "new", "route": "links"}`, `{"external_id": "new", "units": {"a b": 1}}`, `{"external_id": "new", "cost": -1}`,
	} {
		q.Check(body).Expect(http.StatusBadRequest)
		q.Do("POST /check/batch", `{"checks": [`+body+`]}`, withToken).Expect(http.StatusOK)
	}
	q.Do("POST /check/batch", `{"checks": [{"external_id": "a", "peek": true}, {"external_id": "b", "ip": "203.0.113.7"}]}`, withToken).Expect(http.StatusOK)
	assert.Empty(t, accountsOf(q))

	assert.Contains(t, q.API("PUT /plans/other", `{"default": true}`).Expect(http.StatusUnprocessableEntity).Detail(), `"free" is the default too`)
}

func revisionOf(t *testing.T, q *apptest.Instance) int64 {
	t.Helper()
	return testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT revision FROM installation")[0]
}

func TestABatchOfNewIDsTakesOneWrite(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, defaultPlan)
	var checks []string
	for i := range 200 {
		checks = append(checks, byExternalID(fmt.Sprint("user-", i%50)))
	}
	before := revisionOf(t, q)
	results := apptest.Decode[struct{ Results []wire.Answer }](q.Do("POST /check/batch", `{"checks": [`+strings.Join(checks, ",")+`]}`, withToken)).Results
	require.Len(t, results, 200)
	for i, result := range results {
		assert.Equal(t, i < 150, result.Allowed, "check %d", i)
	}
	assert.Equal(t, before+1, revisionOf(t, q))
}

func TestConcurrentNewIDsShareWrites(t *testing.T) {
	t.Parallel()
	const ids = 200
	q := apptest.Start(t, defaultPlan)
	before := revisionOf(t, q)
	var checks sync.WaitGroup
	for i := range ids {
		checks.Go(func() { assert.Equal(t, http.StatusOK, statusOnceDecided(q, byExternalID(fmt.Sprint("user-", i)))) })
	}
	checks.Wait()
	assert.Len(t, accountsOf(q), ids)
	assert.Less(t, revisionOf(t, q)-before, int64(ids/4))
}

// statusOnceDecided retries after a 503, as a client does when a busy machine takes too long to create an account.
func statusOnceDecided(q *apptest.Instance, body string) (status int) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if status = q.Check(body).Status; status != http.StatusServiceUnavailable {
			break
		}
	}
	return status
}

func TestOnlyANewIDWaitsForPostgres(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, defaultPlan)
	q.Check(byExternalID("known")).Expect(http.StatusOK)

	t.Run("while writes hang", func(t *testing.T) {
		testenv.LockTable(t, q.Config.DatabaseURL, "accounts")
		refused := q.Check(byExternalID("new")).Expect(http.StatusServiceUnavailable)
		assert.Equal(t, "1", refused.Header.Get("Retry-After"))
		assert.Contains(t, refused.Detail(), "could not be created")
		batch := q.Do("POST /check/batch", `{"checks": [`+byExternalID("other")+","+byExternalID("known")+`]}`, withToken)
		assert.Regexp(t, `could not be created.*"allowed":true`, batch.Body)
	})
	apptest.Eventually(t, "the account is created", func() bool { return q.Check(byExternalID("new")).Status == http.StatusOK })
	assert.EqualValues(t, 1, q.Check(`{"external_id": "new", "peek": true}`).Answer().Rules[0].Used)
}
