package check_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

const pricedConfig = `
plans:
  - name: prepaid
    prepaid: true
    prices: &prices
      - when: {model: large}
        per_million: {input_tokens: $3, output_tokens: $15}
      - {route: POST /images, each: $0.04}
  - name: invoiced
    prices: *prices
    rules:
      - {name: cap, counts: spend, window: month, limit: $0.10}
  - name: unpriced
accounts:
  - name: acme
    plan: prepaid
    keys:
      - {name: main, secret: the-main-key-of-acme}
      - {name: capped, secret: the-capped-key-of-acme, spend_budget: $0.09}
`

const image = `{"account": "acme", "route": "POST /images"}`

func credit(q *apptest.Instance, id, amount string) apptest.Response {
	return q.API("POST /accounts/acme/credits", fmt.Sprintf(`{"id": %q, "amount": %q}`, id, amount))
}

func balanceOf(q *apptest.Instance) model.Balance {
	return apptest.Decode[model.Balance](q.API("GET /accounts/acme/balance", "").Expect(http.StatusOK))
}

func TestChecksDrawFromTheBalance(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	peer := q.Peer()
	assert.Equal(t, wire.BalanceExhausted, peer.Check(image).Expect(http.StatusTooManyRequests).Answer().Reason)

	credit(q, "first", "$0.10").Expect(http.StatusCreated)
	allowed := peer.Check(image).Expect(http.StatusOK).Answer()
	assert.EqualValues(t, 40_000, *allowed.Spend)
	assert.Equal(t, []wire.Standing{{Name: "account:balance", Limit: 100_000, Used: 40_000, Remaining: 60_000}}, allowed.Rules)
	q.Do("GET /check", "", "X-API-Key: the-main-key-of-acme", "X-Forwarded-Method: POST", "X-Forwarded-Uri: /images").Expect(http.StatusOK)

	refused := q.Check(image).Expect(http.StatusTooManyRequests)
	assert.Equal(t, "the balance of $0.02 does not cover this check's $0.04; add credit", refused.Detail())
	assert.Empty(t, refused.Header.Get("Retry-After"))
	assert.Zero(t, *q.Check(`{"account": "acme"}`).Expect(http.StatusOK).Answer().Spend, "a check without a price is free")
	q.Check(`{"account": "acme", "units": {"spend": "$0.02"}}`).Expect(http.StatusOK)
	assert.Equal(t, "the balance is used up; add credit", q.Check(`{"account": "acme"}`).Expect(http.StatusTooManyRequests).Detail())

	credit(peer, "second", "1 USD").Expect(http.StatusCreated)
	assert.Equal(t, 2, q.Passes(3, `{"key": "the-capped-key-of-acme", "route": "POST /images"}`))
	assert.Equal(t, model.Balance{Granted: 1_100_000, Spent: 180_000, Balance: 920_000, Low: 200_000, Currency: "USD"}, balanceOf(q))
}

func TestSettlingUsesThePriceOfTheReservation(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	credit(q, "first", "$0.02")
	const stream = `{"account": "acme", "labels": {"model": "large"}, "units": {"input_tokens": 1000, "output_tokens": 1000},
		"reserve": true, "idempotency_key": "stream"}`
	assert.EqualValues(t, 18_000, *q.Check(stream).Expect(http.StatusOK).Answer().Spend)
	repeat := q.Check(stream).Expect(http.StatusOK).Answer()
	assert.True(t, repeat.Replayed)

	q.API("PUT /plans/prepaid", `{"prices": [{"each": "$9"}]}`).Expect(http.StatusOK)
	settle := fmt.Sprintf(`{"reservation": %q, "units": {"output_tokens": 2000}}`, repeat.Reservation)
	for _, want := range []*int64{new(int64(33_000)), nil} {
		assert.Equal(t, want, q.Do("POST /check/settle", settle, "Authorization: Bearer "+apptest.Token).Expect(http.StatusOK).Answer().Spend)
	}
	assert.EqualValues(t, -13_000, balanceOf(q).Balance)
	usage := apptest.Decode[struct{ Units model.Units }](q.API("GET /accounts/acme/usage", ""))
	assert.Equal(t, model.Units{"input_tokens": 1000, "output_tokens": 2000, "spend": 33_000}, usage.Units)
}

func TestABalanceOutlivesItsPlan(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	credit(q, "first", "$0.08")
	q.Check(image).Expect(http.StatusOK)

	q.API("PATCH /accounts/acme", `{"plan": "invoiced"}`).Expect(http.StatusOK)
	assert.Equal(t, 2, q.Passes(3, image))
	assert.Contains(t, q.Check(image).Detail(), "the rule 'cap' has $0.02 of $0.10 left, and this check spends $0.04")
	q.API("PATCH /accounts/acme", `{"plan": "unpriced"}`).Expect(http.StatusOK)
	assert.Nil(t, q.Check(`{"account": "acme", "units": {"spend": 5}}`).Expect(http.StatusOK).Answer().Spend)

	q.API("PATCH /accounts/acme", `{"plan": "prepaid"}`).Expect(http.StatusOK)
	assert.Equal(t, 1, q.Passes(3, image))
}

func TestAPaymentDeliveredFiveTimesAtOnceCreditsOnce(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	var created atomic.Int64
	var deliveries sync.WaitGroup
	for _, instance := range []*apptest.Instance{q, q, q.Peer(), q.Peer(), q} {
		deliveries.Go(func() {
			response := credit(instance, "pi_1", "$20")
			assert.Contains(t, []int{http.StatusCreated, http.StatusOK}, response.Status)
			assert.EqualValues(t, 20_000_000, balanceOf(instance).Balance, "no delivery returns before the credit applies")
			if response.Status == http.StatusCreated {
				created.Add(1)
			}
		})
	}
	deliveries.Wait()
	assert.EqualValues(t, 1, created.Load())
	assert.Contains(t, credit(q, "pi_1", "$21").Expect(http.StatusConflict).Detail(), "already credited with $20")
	assert.Len(t, apptest.Decode[struct{ Items []model.Credit }](q.API("GET /accounts/acme/credits", "")).Items, 1)
}

func TestALostBalanceAllowsNothingUntilItIsRestored(t *testing.T) {
	t.Parallel()
	losses := map[string]func(*testing.T, *apptest.Instance){
		"emptied": func(t *testing.T, q *apptest.Instance) {
			t.Helper()
			require.NoError(t, q.Redis.Client.FlushAll(t.Context()).Err())
		},
		"evicted": func(t *testing.T, q *apptest.Instance) {
			t.Helper()
			require.NoError(t, q.Redis.Client.Del(t.Context(), q.Redis.Client.Keys(t.Context(), "*%balance").Val()...).Err())
		},
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := apptest.Start(t, pricedConfig)
			credit(q, "first", "$0.10")
			assert.Equal(t, 2, q.Passes(3, image))
			lose(t, q)
			apptest.Eventually(t, "the restore", func() bool {
				status := q.Check(image).Status
				require.Contains(t, []int{http.StatusServiceUnavailable, http.StatusTooManyRequests}, status)
				return status == http.StatusTooManyRequests
			})

			lose(t, q)
			credit(q, "second", "$0.02").Expect(http.StatusCreated)
			assert.Equal(t, 1, q.Passes(3, image), "a credit restores what was spent too")
		})
	}
}

func TestReadingABalanceBringsBackACreditThatRedisLacks(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	credit(q, "first", "$0.01")
	redis := q.Redis.Client
	key := redis.Keys(t.Context(), "*%balance").Val()[0]
	before := redis.Get(t.Context(), key).Val()
	credit(q, "second", "$0.03")
	require.NoError(t, redis.Set(t.Context(), key, before, 0).Err())

	apptest.Eventually(t, "the credit", func() bool { return balanceOf(q).Balance == 40_000 })
	assert.Equal(t, 1, q.Passes(2, image))
}

func TestACreditDuringAnOutageArrivesLater(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, pricedConfig)
	credit(q, "first", "$0.04")
	q.Check(image).Expect(http.StatusOK)
	q.Redis.Stop()
	q.Check(image).Expect(http.StatusServiceUnavailable)
	credit(q, "second", "$0.04").Expect(http.StatusCreated)
	assert.True(t, balanceOf(q).Degraded)

	q.Redis.Start(t)
	apptest.Eventually(t, "the credit", func() bool { return q.Check(image).Status == http.StatusOK })
	assert.Zero(t, q.Passes(1, image))
}
