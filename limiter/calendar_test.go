package limiter_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

func TestPeriodsStartWhereTheyShould(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		zone, anchor string
		period       limiter.Period
		starts       []string
	}{
		"an anchor on the 31st": {"Europe/Berlin", "2026-01-31T00:00:00+01:00", limiter.Month, []string{
			"2026-12-31T00:00:00+01:00", "2027-01-31T00:00:00+01:00", "2027-02-28T00:00:00+01:00", "2027-03-31T00:00:00+02:00",
		}},
		"a leap February": {"UTC", "2026-01-30T14:32:07.5Z", limiter.Month, []string{
			"2028-01-30T14:32:07Z", "2028-02-29T14:32:07Z", "2028-03-30T14:32:07Z",
		}},
		"an anchor that is another day in the zone": {"Asia/Kathmandu", "2026-03-31T20:00:00Z", limiter.Month, []string{
			"2027-01-01T01:45:00+05:45", "2027-02-01T01:45:00+05:45",
		}},
		"an anchor at a time that the clocks skip": {"Europe/Berlin", "2026-01-28T02:30:00+01:00", limiter.Month, []string{
			"2027-02-28T02:30:00+01:00", "2027-03-28T03:00:00+02:00", "2027-04-28T02:30:00+02:00",
		}},
		"a day without midnight": {"America/Santiago", "", limiter.Day, []string{
			"2026-09-05T00:00:00-04:00", "2026-09-06T01:00:00-03:00", "2026-09-07T00:00:00-03:00",
		}},
		"clocks that fall back across midnight": {"America/St_Johns", "", limiter.Day, []string{
			"2006-10-28T00:00:00-02:30", "2006-10-29T00:00:00-02:30", "2006-10-30T00:00:00-03:30",
		}},
		"a day that never was": {"Pacific/Apia", "", limiter.Day, []string{
			"2011-12-29T00:00:00-10:00", "2011-12-31T00:00:00+14:00", "2012-01-01T00:00:00+14:00",
		}},
		"the end of a leap year beyond the zone's table": {"Europe/Berlin", "", limiter.Day, []string{
			"2040-12-30T00:00:00+01:00", "2040-12-31T00:00:00+01:00", "2041-01-01T00:00:00+01:00", "2041-01-02T00:00:00+01:00",
		}},
	} {
		zone, err := time.LoadLocation(test.zone)
		require.NoError(t, err)
		calendar := limiter.Calendar{Location: zone}
		if test.anchor != "" {
			calendar.Anchor = testenv.Time(test.anchor)
		}
		for i := 1; i < len(test.starts); i++ {
			wantStart, wantEnd := testenv.Time(test.starts[i-1]), testenv.Time(test.starts[i])
			for _, moment := range []time.Time{wantStart, wantStart.Add(30 * time.Minute), wantEnd.Add(-time.Millisecond)} {
				start, end := calendar.Bounds(test.period, moment.In(time.FixedZone("the server's", 13*3600)))
				assert.True(t, start.Equal(wantStart) && end.Equal(wantEnd), "%s: %v is in %v to %v", name, moment, start, end)
			}
		}
	}
}
