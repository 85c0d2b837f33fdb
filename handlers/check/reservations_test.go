package check_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

const (
	monthly = "name: monthly, limit: 100, window: month"
	oneSlot = "name: slots, limit: 1, algorithm: concurrency, per: account"
)

func post(q *apptest.Instance, call, body string) apptest.Response {
	return q.Do("POST /check/"+call, body, "Authorization: Bearer "+apptest.Token)
}

func reserve(q *apptest.Instance, body string) string {
	return q.Check(body).Expect(http.StatusOK).Answer().Reservation
}

// reservationBody returns a body that names a reservation, with more fields.
func reservationBody(reservation string, fields ...string) string {
	return "{" + strings.Join(append(fields, fmt.Sprintf(`"reservation": %q`, reservation)), ", ") + "}"
}

func usedBy(q *apptest.Instance) int64 {
	return q.Check(with(`"peek": true`)).Answer().Rules[0].Used
}

func awaitUsage(t *testing.T, q *apptest.Instance, tally string) {
	t.Helper()
	apptest.Eventually(t, "the usage reads "+tally, func() bool {
		return strings.Contains(q.API("GET /accounts/acme/usage", "").Body, tally+`,"step`)
	})
}

func TestSettlingActsOnceFromAnyInstance(t *testing.T) {
	q := start(t, monthly)
	peer := q.Peer()
	refunded, exceeded := reserve(q, with(`"cost": 60, "reserve": true`)), reserve(q, with(`"cost": 30, "reserve": true`))

	assert.False(t, post(peer, "settle", reservationBody(refunded, `"cost": 10`)).Expect(http.StatusOK).Answer().Replayed)
	assert.True(t, post(q, "settle", reservationBody(refunded, `"cost": 0`)).Expect(http.StatusOK).Answer().Replayed)
	assert.EqualValues(t, 40, usedBy(q))

	post(peer, "settle", reservationBody(exceeded, `"cost": 150`)).Expect(http.StatusOK)
	assert.EqualValues(t, 160, usedBy(q))
	awaitUsage(t, q, `"allowed":2,"refused":0,"cost":160`)
	assert.NotContains(t, q.Log.String()+peer.Log.String(), refunded)
}

func TestBillingAgreesWithTheQuotaAcrossAMonthsEnd(t *testing.T) {
	q := start(t, monthly)
	q.Clock.Set("2026-03-31T23:59:50Z")
	refunded, exceeded := reserve(q, with(`"cost": 60, "reserve": true`)), reserve(q, with(`"cost": 30, "reserve": true`))
	q.Clock.Advance(time.Minute)
	q.Check(with(`"cost": 70`)).Expect(http.StatusOK)

	post(q, "settle", reservationBody(refunded, `"cost": 10`)).Expect(http.StatusOK)
	post(q, "settle", reservationBody(exceeded, `"cost": 35`)).Expect(http.StatusOK)
	assert.EqualValues(t, 75, usedBy(q))
	q.Stop()
	assert.Equal(t, []int64{40, 75}, testenv.Query[int64](t, q.Config.DatabaseURL, "SELECT cost FROM billing_totals ORDER BY starts_at"))
}

func TestBadSettlementsNameTheFieldAndChangeNothing(t *testing.T) {
	q := start(t, monthly)
	reservation := reserve(q, with(`"cost": 60, "reserve": true, "user": "ann"`))
	payload, signature, _ := strings.Cut(reservation, ".")
	claim, err := base64.RawURLEncoding.DecodeString(payload)
	require.NoError(t, err)
	forAnother := base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(claim), "ann", "bob", 1))) + "." + signature
	fromElsewhere := reserve(apptest.Start(t, planWith(monthly)), with(`"reserve": true`))

	for body, want := range map[string]string{
		`{"cost": 0}`:                                           "reservation: is required",
		reservationBody("nonsense"):                             "reservation: was not issued here",
		reservationBody(payload):                                "reservation: was not issued here",
		reservationBody(forAnother, `"cost": 0`):                "reservation: was not issued here",
		reservationBody(fromElsewhere, `"cost": 0`):             "reservation: was not issued here",
		reservationBody(reservation, `"account": "other"`):      `unknown field "account"`,
		reservationBody(reservation, `"cost": -1`):              "cost: must be a whole number",
		reservationBody(reservation, `"units": {"tokens": .5}`): "not valid JSON",
		reservationBody(reservation, `"units": {"a": 1.5}`):     "units.a: must be a whole number",
	} {
		assert.Contains(t, post(q, "settle", body).Expect(http.StatusBadRequest).Detail(), want)
	}
	assert.Contains(t, post(q, "extend", reservationBody(reservation, `"ttl_ms": -1`)).Expect(http.StatusBadRequest).Detail(), "ttl_ms: must be")
	q.Do("POST /check/settle", reservationBody(reservation, `"cost": 0`), withKey).Expect(http.StatusUnauthorized)
	assert.EqualValues(t, 60, usedBy(q))
	assert.False(t, post(q, "settle", reservationBody(reservation)).Expect(http.StatusOK).Answer().Replayed)
}

func TestASlotIsHeldUntilItIsSettledOrExpires(t *testing.T) {
	q := start(t, oneSlot)
	first := q.Check(with(`"ttl_ms": 5000`)).Expect(http.StatusOK).Answer()
	assert.EqualValues(t, 5000, first.TTL)
	refused := q.Check(bySecondKey).Expect(http.StatusTooManyRequests)
	assert.Equal(t, "1", refused.Header.Get("Retry-After"))
	assert.Equal(t, `"slots";q=1;qu="concurrent-requests"`, refused.Header.Get("RateLimit-Policy"))
	assert.Contains(t, q.API("GET /accounts/acme/usage", "").Body, `{"name":"slots","limit":1,"used":1,`)
	assert.Empty(t, q.Do("GET /check", "", withKey).Expect(http.StatusOK).Answer().Reservation, "a gateway takes no slot")

	q.Clock.Advance(4 * time.Second)
	assert.EqualValues(t, 60_000, post(q, "extend", reservationBody(first.Reservation)).Expect(http.StatusOK).Answer().TTL)
	q.Clock.Advance(59 * time.Second)
	assert.Zero(t, q.Passes(1, bySecondKey))
	q.Clock.Advance(time.Second)
	assert.Equal(t, wire.ReservationExpired, post(q, "extend", reservationBody(first.Reservation)).Expect(http.StatusGone).Answer().Reason)

	post(q, "settle", reservationBody(reserve(q, bySecondKey))).Expect(http.StatusOK)
	assert.Equal(t, 1, q.Passes(2, byFirstKey))
	q.Clock.Advance(time.Hour)
	post(q, "settle", reservationBody(first.Reservation)).Expect(http.StatusGone)
}

func TestAReservationOutlivesItsKeyButNotItsAccount(t *testing.T) {
	q := start(t, monthly)
	first, second := reserve(q, `{"key": "`+secondKey+`", "reserve": true}`), reserve(q, with(`"reserve": true`))
	require.Less(t, q.API("DELETE /accounts/acme/keys/second", "").Status, http.StatusMultipleChoices)
	post(q, "settle", reservationBody(first, `"cost": 9`)).Expect(http.StatusOK)
	assert.EqualValues(t, 10, usedBy(q))

	require.Less(t, q.API("DELETE /accounts/acme", "").Status, http.StatusMultipleChoices)
	assert.Contains(t, post(q, "settle", reservationBody(second)).Expect(http.StatusGone).Detail(), "deleted")
}

func TestSettlingWithoutRedis(t *testing.T) {
	q := start(t, monthly)
	before := reserve(q, with(`"cost": 60, "reserve": true`))
	q.Redis.Stop()
	during := reserve(q, with(`"cost": 30, "reserve": true`))

	assert.Equal(t, "1", post(q, "settle", reservationBody(before, `"cost": 1`)).Expect(http.StatusServiceUnavailable).Header.Get("Retry-After"))
	assert.True(t, post(q, "settle", reservationBody(during, `"cost": 2`)).Expect(http.StatusOK).Answer().Degraded)
	q.Redis.Start(t)
	apptest.Eventually(t, "it is settled", func() bool { return post(q, "settle", reservationBody(before, `"cost": 1`)).Status == http.StatusOK })
	awaitUsage(t, q, `"allowed":2,"refused":0,"cost":3`)
}

func TestARepeatIsAllowedAndAddsNoUsage(t *testing.T) {
	q := start(t, monthly, oneSlot)
	check := with(`"cost": 5, "idempotency_key": "order-1"`)
	first, repeat := q.Check(check).Answer(), q.Peer().Check(check).Expect(http.StatusOK).Answer()
	assert.False(t, first.Replayed)
	assert.True(t, repeat.Replayed)
	assert.Equal(t, first.Reservation, repeat.Reservation)

	changed := q.Check(with(`"cost": 6, "idempotency_key": "order-1"`)).Expect(http.StatusBadRequest)
	assert.Contains(t, changed.Detail(), "idempotency_key: was used")
	assert.True(t, q.Check(check).Answer().Replayed)
	assert.EqualValues(t, 5, usedBy(q))
	awaitUsage(t, q, `"allowed":1,"refused":0,"cost":5`)
}
