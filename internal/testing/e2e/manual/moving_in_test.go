package manual_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/internal/wire"
)

// Every tenth customer is on the plan pro. Customer n has used n mod 1,001 and owns key n. The
// first hundred customers also have a revoked key.
const oldCustomers = `
	INSERT INTO customers
	SELECT n, 'Søn & "Co" ' || n, CASE n % 10 WHEN 0 THEN 'pro' ELSE 'free' END, (ARRAY['UTC', 'Asia/Tokyo', 'America/Chicago'])[n % 3 + 1],
		now() - interval '2 days' - n % 20 * interval '25 hours', n % 1001
	FROM generate_series(1, 20000) n;
	INSERT INTO api_keys
	SELECT n, (n - 1) % 20000 + 1, encode(sha256(convert_to('sk_old_service_key_' || n, 'UTF8')), 'hex'), n > 20000
	FROM generate_series(1, 20100) n`

func oldKey(n int) string { return fmt.Sprint("sk_old_service_key_", n) }

func TestMovingIn(t *testing.T) {
	term, old, stores := newTerminal(t), testenv.Database(t), harness.NewStores(t)
	term.useBinary(harness.PlainBinary(t)) // the race detector makes 40,000 changes many times slower
	page := term.page("docs/guides/moving-in.md")
	testenv.Execute(t, old, page.Code(t, "sql"), oldCustomers)
	term.env = append(term.env, "OLD_DATABASE="+old, "QUOTALINE_DATABASE_URL="+stores.DatabaseURL, "QUOTALINE_REDIS_URL="+stores.Redis.URL)
	term.serve("quotaline serve")
	step := func(heading string) string { return term.runWithAPI(page.Section(t, heading).Code(t, "sh")) }

	term.save("plans.yaml", page.Code(t, "yaml"))
	step("1. Write the plans in shadow mode")
	assert.Equal(t, "Applied (40000 changed).\n", step("2. Import the accounts and keys"))
	assert.Equal(t, "customer-20000", term.server.Check(t, oldKey(20000)).Account)
	assert.Equal(t, http.StatusUnauthorized, term.server.Check(t, oldKey(20001)).Code, "it was revoked")

	testenv.Execute(t, old, "UPDATE api_keys SET sha256 = NULL WHERE id = 2")
	term.expectFailure(page.Section(t, "2. Import the accounts and keys").Code(t, "sh"), "keys[0].name: is required")
	testenv.Execute(t, old, "UPDATE api_keys SET sha256 = encode(sha256('the_replaced_secret_of_2'), 'hex') WHERE id = 2")
	step("2. Import the accounts and keys")
	assert.Equal(t, "customer-2", term.server.Check(t, "the_replaced_secret_of_2").Account)
	assert.Equal(t, http.StatusUnauthorized, term.server.Check(t, oldKey(2)).Code)

	assert.JSONEq(t, `{"set": 20000}`, step("4. Import this month's usage"))
	const everyQuota = "SELECT count(*) || ' ' || sum(charged - refunded) FROM quota_checkpoints WHERE charged > refunded"
	assert.Equal(t,
		testenv.Query[string](t, old, "SELECT count(*) || ' ' || sum(used_this_month) FROM customers WHERE used_this_month > 0"),
		testenv.Query[string](t, stores.DatabaseURL, everyQuota))

	const nearQuota = 999
	for range 3 {
		assert.True(t, term.server.Check(t, oldKey(nearQuota)).Allowed, "in shadow")
	}
	assert.Contains(t, step("5. See who would be rate limited"), `{"account":"customer-999","allowed":3,"would_refuse":2}`)

	step("6. Enforce the limits")
	assert.Equal(t, wire.QuotaExceeded, term.server.Check(t, oldKey(nearQuota)).Reason)
	for n := 1; n < 20000; n += 1999 {
		peekedAt := time.Now()
		monthly := term.server.Peek(t, oldKey(n)).Rules[1]
		assert.EqualValues(t, n%1001, monthly.Used, "customer %d", n)
		resetsIn := testenv.Query[float64](t, old, fmt.Sprintf(`
			SELECT extract(epoch FROM (subscribed_at AT TIME ZONE time_zone + interval '1 month') AT TIME ZONE time_zone - now())::float8
			FROM customers WHERE id = %d`, n))
		// A clock change may fall on the anchor's hour, which Go and Postgres resolve differently.
		require.InDelta(t, resetsIn[0], float64(monthly.ResetAfter)/1000, (time.Hour + time.Minute + time.Since(peekedAt)).Seconds(), "customer %d", n)
	}
}
