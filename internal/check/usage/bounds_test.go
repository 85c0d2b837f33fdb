package usage

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/testing/testenv"
)

// distinct returns a check whose endpoint, unit, address and user no other n has.
func distinct(n int, at time.Time) *Decision {
	d := check(acmeKey, at)
	d.Endpoint, d.Units = fmt.Sprint("GET /", n), map[string]int64{fmt.Sprint("unit", n): 2}
	d.User, d.IP = fmt.Sprint("user", n), netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
	return d
}

func TestTheFleetKeepsABoundedNumberOfNamesEachDay(t *testing.T) {
	f := newFixture(t)
	for instance := range 3 {
		recorder := f.newRecorder()
		for n := range 500 {
			recorder.Record(distinct(instance*500+n, noon))
		}
		recorder.Record(distinct(0, noon))
		assert.Len(t, recorder.currentBuffer().endpoints.rows, model.MaxEndpointsPerDay+1)
		assert.Len(t, recorder.currentBuffer().minutes.rows[0].Sum.Units, model.MaxUnitsPerDay+1)
		if instance == 0 {
			recorder.Record(distinct(777, noon.Add(24*time.Hour)))
			f.flush(recorder)
		} else {
			f.sync(recorder)
		}
	}
	assert.Equal(t, []string{"(201,17,1503,3006)", "(1,1,1,2)"}, f.query(`
		SELECT (count(DISTINCT endpoint), count(DISTINCT nullif(unit, '')), sum(requests), sum(amount) FILTER (WHERE unit <> ''))::text
		FROM usage_details_with_recent WHERE account_id = 1 AND grain = 86400 GROUP BY start ORDER BY start`))
	assert.Equal(t, []string{"18"}, f.query("SELECT count(*)::text FROM billing_totals, jsonb_object_keys(units)"))
}

func TestAFloodOfNamesDoesNotDisplaceAnEarlierOne(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	for round := range 2 {
		recorder.Record(distinct(0, noon))
		f.flush(recorder)
		for n := range 300 {
			recorder.Record(distinct(1+round*300+n, noon))
		}
	}
	f.sync(recorder)
	assert.Equal(t, []string{"2"}, f.query("SELECT requests::text FROM usage_details_with_recent WHERE key_id = 2 AND grain = 3600 AND endpoint = 'GET /0' AND unit = ''"))
}

func TestTheBusiestAndMostRefusedCallersAreFoundInAFlood(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	const flushes, checksPerFlush = 12, 1000
	for flush := range flushes {
		for n := range checksPerFlush {
			d := distinct(100+flush*checksPerFlush+n, noon)
			switch {
			case flush == 0: // These lead by so much that a later caller needs several flushes to pass them.
				d = distinct(100+n%120, noon)
				d.Requests, d.Cost = 10, 10
			case n%25 == 0:
				d = distinct(1, noon)
			case n%250 == 1:
				d = distinct(2, noon)
				d.RefusedBy = "minute"
			}
			recorder.Record(d)
			assert.LessOrEqual(t, recorder.currentBuffer().callers.size(), 2*maxCallersPerScope)
		}
		f.sync(recorder)
	}

	assert.LessOrEqual(t, testenv.Query[int](t, f.url, "SELECT count(*) FROM usage_callers")[0], 2*6*model.TopCallers)
	groups, err := f.db.TopCallers(t.Context(), acmeKey, model.ByUser, model.Period{Start: noon, End: noon.Add(time.Hour)})
	require.NoError(t, err)
	assert.Contains(t, groups, model.Group{Name: "user1", Tally: model.Tally{Allowed: 440, Cost: 440}})
	assert.Contains(t, groups, model.Group{Name: "user2", Tally: model.Tally{Refused: 44}})
}
