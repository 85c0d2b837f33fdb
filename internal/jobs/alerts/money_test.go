package alerts_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestABalanceRaisesEachEventOnceBetweenCredits(t *testing.T) {
	const low, tooLittle, exhausted = "The balance is low", "The balance did not cover a request", "The balance has run out"
	q := start(t, "")
	q.Apply("plans: [{name: basic, prepaid: true, prices: [{each: $0.03}]}]")
	q.API("POST /accounts/acme/credits", `{"id": "first", "amount": "$0.25"}`).Expect(http.StatusCreated)
	q.Clock.Advance(time.Second)
	q.Check(`{"account": "acme", "units": {"spend": "$1"}}`).Expect(http.StatusTooManyRequests)
	q.Passes(6, byMain)
	assert.Empty(t, awaitScan(t, q), "one large check does not exhaust a balance")

	q.API("POST /accounts/acme/credits", `{"id": "second", "amount": "$0.25"}`).Expect(http.StatusCreated)
	q.Passes(10, byMain)
	require.Equal(t, []string{low}, awaitScan(t, q))
	event := eventsOf(q, "acme")[0]
	assert.Equal(t, model.BalanceLow, event.Type)
	assert.Equal(t, &model.Balance{Granted: 500_000, Spent: 480_000, Balance: 20_000, Low: 50_000, Currency: "USD"}, event.Data.Balance)

	q.Clock.Advance(time.Second)
	assert.Zero(t, q.Passes(2, byMain))
	assert.Equal(t, []string{low, tooLittle}, awaitScan(t, q), "what is left pays for no check")

	q.API("PATCH /accounts/acme", `{"low_balance": "$0"}`).Expect(http.StatusOK)
	q.API("POST /accounts/acme/credits", `{"id": "third", "amount": "$0.01"}`).Expect(http.StatusCreated)
	q.Passes(1, bySpare)
	assert.Equal(t, []string{low, tooLittle, exhausted}, awaitScan(t, q))
}

func TestAnAccountThatNeverHadCreditHasNotRunOut(t *testing.T) {
	q := start(t, "")
	q.Apply("plans: [{name: basic, prepaid: true, prices: [{each: $0.03}]}]")
	assert.Equal(t, "the account has no credit; add some", q.Check(byMain).Expect(http.StatusTooManyRequests).Detail())
	assert.Equal(t, []string{"The account has no credit yet"}, awaitScan(t, q))
}

func TestThresholdsApplyToWhatIsIncludedAndToTheLimit(t *testing.T) {
	q := start(t, "")
	q.Apply("plans: [{name: basic, prices: [{each: $1}], rules: [{name: monthly, counts: spend, window: month, included: $5, limit: $10}]}]")
	q.Passes(5, byMain)
	ofIncluded := []string{"Reached 80% of the included amount of the monthly quota", "Used up the included amount of the monthly quota"}
	require.Equal(t, ofIncluded, awaitScan(t, q))
	crossing := eventsOf(q, "acme")[1].Data.Quota
	assert.Equal(t, []string{"$5", "$5", "$10"}, []string{crossing.Format(crossing.Used), crossing.Format(crossing.Included), crossing.Format(crossing.Limit)})

	assert.Equal(t, 5, q.Passes(6, byMain))
	assert.Equal(t, append(ofIncluded, nearlyUsed, usedUp), awaitScan(t, q))
}

func TestEachNamedValueOfAQuotaRaisesItsOwnEvents(t *testing.T) {
	q := start(t, "{name: monthly, limit: 2, window: month, by: project, limits: {ads: 1}}")
	q.API("PATCH /settings", `{"quota_thresholds": [100]}`).Expect(http.StatusOK)
	q.API("PATCH /accounts/acme/keys/main", `{"labels": {"project": "search"}}`).Expect(http.StatusOK)
	for _, check := range []string{`{"account": "acme", "labels": {"project": "unnamed"}}`, `{"account": "acme", "labels": {"project": "ads"}}`, byMain, bySpare} {
		q.Passes(2, check)
	}
	apptest.Eventually(t, "the checkpoints are scanned", func() bool { return len(eventsOf(q, "acme")) >= 3 })
	assert.Equal(t, []string{usedUp, usedUp + " for ads", usedUp + " for search"}, slices.Sorted(slices.Values(awaitScan(t, q))))
}
