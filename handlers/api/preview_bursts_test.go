package api_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/read/preview"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

// A twin account sends the same bursts under the proposed rule, which gives the true number of refusals.
func TestPreviewAllowsForBursts(t *testing.T) {
	q := apptest.Start(t, "")
	for i, test := range []struct {
		algorithm string
		bursts    []int // A second burst comes one second after the first, in the next minute.
		want      preview.Range
	}{
		{"token_bucket", []int{90}, preview.Range{Low: 0, High: 40}},
		{"token_bucket", []int{40, 40}, preview.Range{Low: 0, High: 30}},
		{"sliding_window", []int{40, 40}, preview.Range{Low: 0, High: 30}},
		{"sliding_log", []int{40, 40}, preview.Range{Low: 0, High: 30}},
	} {
		rules := func(limit int) string {
			return fmt.Sprintf(`"rules": [{"name": "r", "limit": %d, "window": "1m", "algorithm": %q}]`, limit, test.algorithm)
		}
		q.API("POST /config/apply?prune=true", fmt.Sprintf(`{plans: [{name: basic, %s}, {name: lower, %s}],
 accounts: [{name: acme%[3]d, plan: basic}, {name: twin%[3]d, plan: lower}]}`, rules(100), rules(50), i)).Expect(http.StatusOK)
		q.Clock.Advance(q.Clock.Now().Truncate(time.Hour).Add(time.Hour - time.Second).Sub(q.Clock.Now()))
		var refused int64
		for _, burst := range test.bursts {
			require.Equal(t, burst, q.Passes(burst, fmt.Sprintf(`{"account": "acme%d"}`, i)))
			refused += int64(burst - q.Passes(burst, fmt.Sprintf(`{"account": "twin%d"}`, i)))
			q.Clock.Advance(time.Second)
		}

		estimate := previewOf(q, "{"+rules(50)+"}").Proposed
		assert.Equal(t, preview.Totals{Accounts: preview.Range{Low: 0, High: 1}, Refused: test.want}, estimate, test)
		assert.InDelta(t, refused, estimate.Refused.High, 1, test)
	}
}

func TestPreviewLeavesShadowsOutAndFollowsRenames(t *testing.T) {
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: daily, limit: 2, window: day}]}]
accounts: [{name: acme, plan: basic, overrides: [{rule: daily, limit: 10}]}]`)
	require.Equal(t, 5, q.Passes(5, `{"account": "acme"}`))
	const rules = `"rules": [{"name": "quota", "limit": 2, "window": "day"}, {"name": "tight", "limit": 1, "window": "day", "mode": "shadow"}]`

	p := previewOf(q, `{`+rules+`}`)
	assert.Equal(t, []preview.LeftOut{{Rule: "tight", Reason: "it is in shadow, and refuses nothing", Changed: true}}, p.LeftOut)
	assert.Equal(t, exactly(3), p.Proposed.Refused)
	assert.Equal(t, exactly(0), previewOf(q, `{"renamed_rules": {"daily": "quota"}, `+rules+`}`).Proposed.Refused)
}
