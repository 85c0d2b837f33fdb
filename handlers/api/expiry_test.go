package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func TestRetryAfterAllowsForOverridesThatExpire(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, `plans: [{name: basic, rules: [{name: monthly, limit: 100, window: month}, {name: hourly, limit: 200, window: 1h}]}]`)
	const (
		at1300, at1400 = `, expires_at: "2026-03-10T13:00:00Z"}`, `, expires_at: "2026-03-10T14:00:00Z"}`
		untilApril     = 516 * time.Hour
	)
	for name, test := range map[string]struct {
		overrides, used, cost string
		reason                wire.Reason
		wait                  time.Duration
	}{
		"blocked":       {"{rule: hourly, limit: 0" + at1300, "0", "1", wire.RateLimited, time.Hour},
		"too-large":     {"{rule: monthly, limit: 10" + at1300, "0", "50", wire.QuotaExceeded, time.Hour},
		"used-up":       {"{rule: monthly, limit: 10" + at1300, "10", "1", wire.QuotaExceeded, time.Hour},
		"used-up-after": {"{rule: monthly, limit: 0" + at1300, "100", "1", wire.QuotaExceeded, untilApril},
		"two-rules":     {"{rule: monthly, limit: 0" + at1300 + ", {rule: hourly, limit: 0" + at1400, "0", "1", wire.RateLimited, 2 * time.Hour},
		"extra-ends":    {"{rule: monthly, extra: 9" + at1300 + ", {rule: hourly, limit: 0" + at1400, "100", "1", wire.RateLimited, untilApril},
		"never-fits":    {"{rule: monthly, limit: 0" + at1300, "0", "101", wire.CostExceedsLimit, 0},
		"for-good":      {"{rule: monthly, limit: 0}", "0", "1", wire.CostExceedsLimit, 0},
	} {
		q.Clock.Set("2026-03-10T12:00:00Z")
		q.Apply("accounts: [{name: " + name + ", plan: basic, overrides: [" + test.overrides + "]}]")
		q.API("PUT /accounts/"+name+"/counters/monthly", `{"used": `+test.used+`}`).Expect(http.StatusOK)
		check := `{"account": "` + name + `", "cost": ` + test.cost + `}`

		refusal := q.Check(check).Expect(http.StatusTooManyRequests)
		assert.Equal(t, test.reason, refusal.Answer().Reason, name)
		require.Equal(t, test.wait.Milliseconds(), refusal.Answer().RetryAfter, name)
		if test.wait == 0 {
			assert.Empty(t, refusal.Header.Get("Retry-After"), name)
			continue
		}
		assert.NotEmpty(t, refusal.Header.Get("Retry-After"), name)
		assert.Contains(t, refusal.Detail(), "try again in "+wire.FormatWait(test.wait), name)
		q.Clock.Advance(test.wait - time.Second)
		assert.Equal(t, "1", q.Check(check).Header.Get("Retry-After"), name)
		q.Clock.Advance(time.Second)
		assert.True(t, q.Check(check).Answer().Allowed, name)
	}
}
