package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDailyBarsFollowTheAccountsZone(t *testing.T) {
	for zone, day := range map[string]struct{ lastSecond, start, end string }{
		"Asia/Tokyo":     {"2026-03-29T14:59:59Z", "2026-03-28T15:00:00Z", "2026-03-29T15:00:00Z"},
		"Asia/Kathmandu": {"2026-03-29T18:14:59Z", "2026-03-28T18:15:00Z", "2026-03-29T18:15:00Z"},
		"Europe/Berlin":  {"2026-03-29T21:59:59Z", "2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"}, // The clocks go forward.
	} {
		t.Run(zone, func(t *testing.T) {
			q := startUnlimited(t)
			q.Apply("accounts: [{name: acme, time_zone: " + zone + "}]")
			q.Clock.Set(day.start)
			q.Passes(1, byKey)
			q.Clock.Set(day.lastSecond)
			q.Passes(2, byKey)
			q.Clock.Set(day.end)
			q.Passes(4, byKey)
			storeUsage(q)

			viewer := q.SignIn("viewer")
			for _, query := range []string{"?range=30d", "?range=90d"} {
				assert.Contains(t, viewer.Get(keyPage+"/usage.csv"+query).Body, day.start+","+day.end+",acme,main,3,0,3\n")
				assert.Contains(t, viewer.Get(keyPage+query).Text(), "One bar a day, from midnight in "+zone)
			}
			assert.NotContains(t, viewer.Get(keyPage+"?range=7d").Text(), "from midnight")
			assert.Contains(t, viewer.Get("/console?range=30d").Text(), "from midnight in UTC")
		})
	}
}
