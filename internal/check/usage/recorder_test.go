package usage

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/testing/testenv"
	"github.com/quotaline/quotaline/limiter"
)

func TestAFullBufferKeepsCountingItsRowsAndLogsWhatItDropped(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	recorder.capacity = 2
	for _, plan := range []string{"a", "b", "c", "a", "d"} {
		recorder.Record(check(model.Scope{Plan: plan}, noon))
	}
	f.sync(recorder)

	assert.Equal(t, []string{"a2", "b1"}, f.query("SELECT plan_id || requests FROM usage_minutes WHERE plan_id <> '' ORDER BY 1"))
	assert.Contains(t, f.log.String(), "checks=2")
}

// The limiter reuses a decision's Metered for its next check, before the recorder has summed it.
func TestADecisionsMemoryCanBeReusedAtOnce(t *testing.T) {
	recorder := newFixture(t).newRecorder()
	d := check(acmeKey, noon)
	d.Units, d.Metered = map[string]int64{"tokens": 2}, make([]limiter.MeterAmount, 1)
	const checks = 2*maxUnsummed + 1
	for range checks {
		d.Metered[0].Counts = "tokens"
		recorder.Record(d)
		d.Metered[0].Counts = "images"
	}

	got := recorder.currentBuffer().minutes.rows[0].Sum
	assert.EqualValues(t, checks, got.Requests)
	assert.Equal(t, []unitAmount{{Unit: "tokens", Metered: true, Amount: 2 * checks}}, got.Units)
}

func TestAFailedFlushOrFoldLosesNothingAndARepeatedOneCountsOnce(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	for _, table := range []string{"usage_batches", "billing_totals"} {
		recorder.Record(check(acmeKey, noon))
		testenv.Execute(t, f.url, "ALTER TABLE "+table+" ADD CONSTRAINT blocked CHECK (false) NOT VALID")
		require.ErrorContains(t, recorder.Sync(t.Context()), "blocked")
		recorder.Record(check(acmeKey, noon))
		testenv.Execute(t, f.url, "ALTER TABLE "+table+" DROP CONSTRAINT blocked")
		f.sync(recorder)
	}

	// The answer to an append is lost, so the recorder sends that batch again.
	recorder.Record(check(acmeKey, noon))
	taken := recorder.takeBuffer()
	recorder.sending.Size, recorder.sending.Data = taken.size(), taken.batch().encode()
	require.NoError(t, f.db.AppendUsage(t.Context(), &recorder.sending))
	f.sync(f.newRecorder())
	f.sync(recorder)

	assert.Equal(t, []string{"(5,5,5)"}, f.query(`SELECT (
		(SELECT requests FROM usage_days WHERE key_id = 2), (SELECT allowed FROM billing_totals),
		(SELECT requests FROM usage_details_with_recent WHERE key_id = 2 AND grain = 3600))::text`))
	waiting, _ := recorder.Backlog()
	assert.Zero(t, waiting)
}

func TestFlushesDoNotWaitForAFold(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	recorder.Record(check(acmeKey, noon))
	require.NoError(t, f.db.WithUsageLock(t.Context(), true, func(postgres.UsageTx) error {
		f.flush(recorder)
		return recorder.folder.foldIfDue(t.Context())
	}))
	assert.Equal(t, []string{"1"}, f.query("SELECT count(*)::text FROM usage_batches"))
}

func TestOnlyAVeryLargeFoldWaitsLongerThanFourSeconds(t *testing.T) {
	t.Parallel()
	for rows, pause := range map[int]time.Duration{
		2000: 700 * time.Millisecond, 40_000: 4 * time.Second, 120_000: 4 * time.Second, 200_000: 6 * time.Second, 5_000_000: 10 * time.Second,
	} {
		assert.Equal(t, pause, foldPause(rows), "%d rows", rows)
	}
}

func TestWritersAndFoldsAtOnceCountEachCheckOnce(t *testing.T) {
	f := newFixture(t)
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			recorder := f.newRecorder()
			for n := range 10 {
				recorder.Record(check(model.Scope{AccountID: 1, KeyID: int64(n % 3)}, noon))
				store := []func(context.Context) error{recorder.Flush, recorder.Sync, recorder.folder.foldIfDue}[n%3]
				assert.NoError(t, store(t.Context()))
			}
		})
	}
	writers.Wait()
	assert.Equal(t, []string{"(60,60,0)"}, f.query(`SELECT (
		(SELECT sum(requests) FROM usage_minutes WHERE account_id = 1), (SELECT allowed FROM billing_totals), (SELECT count(*) FROM usage_batches))::text`))
}

func TestRollUpsKeepThePeakMinute(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	for _, c := range []struct {
		after          time.Duration
		requests, cost int64
	}{{0, 3, 30}, {time.Second, 4, 40}, {time.Minute, 5, 90}} {
		d := check(acmeKey, noon.Add(c.after))
		d.Requests, d.Cost = c.requests, c.cost
		recorder.Record(d)
		f.sync(recorder)
	}
	for _, table := range []string{"usage_hours", "usage_days"} {
		assert.Equal(t, []string{"(0,12,160,7,90)", "(2,12,160,7,90)"},
			f.query("SELECT (key_id, requests, cost, peak_requests, peak_cost)::text FROM "+table+" ORDER BY 1"))
	}
}

func TestHugeAmountsSaturate(t *testing.T) {
	f := newFixture(t)
	recorder := f.newRecorder()
	for range 4 {
		d := check(acmeKey, noon)
		d.Cost, d.Units, d.User = model.MaxCost, map[string]int64{"tokens": model.MaxCost}, "u"
		recorder.Record(d)
		recorder.Record(d)
		f.sync(recorder)
	}
	assert.Equal(t, []string{fmt.Sprint(model.MaxCost)}, f.query(`
		SELECT cost::text FROM billing_totals UNION SELECT units ->> 'tokens' FROM billing_totals
		UNION SELECT amount::text FROM usage_details_with_recent UNION SELECT cost::text FROM usage_callers`))
	for range 5 {
		d := check(acmeKey, noon)
		d.Requests, d.Cost, d.Units, d.User = 0, -model.MaxCost, map[string]int64{"tokens": -model.MaxCost}, "u"
		recorder.Record(d)
		recorder.Record(d)
		recorder.Record(d)
		f.sync(recorder)
	}
	assert.Equal(t, []string{fmt.Sprint(-model.MaxCost)}, f.query("SELECT cost::text FROM usage_days UNION SELECT amount::text FROM usage_details_with_recent"))
	testenv.Execute(t, f.url, "DELETE FROM accounts")
	assert.Empty(t, f.query("SELECT unit FROM usage_details_with_recent"))
}

func TestEachGrainExpiresInTurn(t *testing.T) {
	const day = 24 * time.Hour
	f := newFixture(t)
	recorder, d := f.newRecorder(), check(acmeKey, noon)
	d.Units, d.User = map[string]int64{"tokens": 1}, "u"
	recorder.Record(d)
	f.sync(recorder)
	for _, c := range []struct {
		age  time.Duration
		kept string
	}{{day, "(2,2,2,10,1,1,1)"}, {2 * day, "(0,2,2,8,1,1,1)"}, {8 * day, "(0,2,2,8,0,0,1)"}, {36 * day, "(0,0,2,4,0,0,1)"}, {101 * day, "(0,0,0,0,0,0,1)"}} {
		require.NoError(t, f.db.DeleteExpired(t.Context(), noon.Add(c.age), 100*day))
		assert.Equal(t, []string{c.kept}, f.query(`SELECT (
			(SELECT count(*) FROM usage_minutes), (SELECT count(*) FROM usage_hours), (SELECT count(*) FROM usage_days),
			(SELECT count(*) FROM usage_details_with_recent), (SELECT count(*) FROM usage_callers), (SELECT count(*) FROM usage_names),
			(SELECT count(*) FROM billing_totals))::text`), c.age)
	}
}

func TestASampledRefusalKeepsACostOfZero(t *testing.T) {
	f := newFixture(t)
	recorder, d := f.newRecorder(), check(acmeKey, noon)
	d.RefusedBy, d.Cost, d.Refusal.CostGiven = "minute", 0, true
	recorder.Record(d)
	f.sync(recorder)
	assert.Equal(t, []string{`{"cost": 0}`}, f.query("SELECT details ->> 'amounts' FROM refusals"))
}

func TestAnUnreadableBatchDoesNotStopTheHistory(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.db.AppendUsage(t.Context(), &postgres.UsageBatch{Writer: "other", Size: 1, Data: []byte("not gob")}))
	recorder := f.newRecorder()
	recorder.Record(check(acmeKey, noon))
	f.sync(recorder)
	assert.Equal(t, []string{"1"}, f.query("SELECT allowed::text FROM billing_totals"))
	assert.Contains(t, f.log.String(), "cannot be read")
}

// everyField returns a batch in which no field is zero throughout.
func everyField() *batch {
	shadowed := &model.PlanVersion{ID: 9, Plan: model.Plan{Name: "basic", Rules: []model.Rule{{Name: "minute", Window: "1m", Mode: model.Shadow}}}}
	allowed, refused := check(acmeKey, noon), check(model.Scope{Plan: "basic"}, noon)
	allowed.Endpoint, allowed.Units, allowed.Version, allowed.WouldRefuse = "GET /a", map[string]int64{"tokens": 7}, shadowed, 1
	allowed.Metered, allowed.Unconfirmed, allowed.User = []limiter.MeterAmount{{Counts: "tokens"}}, true, "u"
	allowed.Labels = map[string]string{"model": "large", "project": "alpha"}
	refused.RefusedBy, refused.Units, refused.IP = "minute", allowed.Units, netip.MustParseAddr("192.0.2.1")
	refused.Refusal = model.RefusalSample{Route: "GET /b", RetryAfter: time.Second, Limit: 5, Capacity: 5, Needed: 1, CostGiven: true}
	recorder := NewRecorder(nil, nil, nil)
	recorder.Record(allowed)
	refused.User = "u"
	recorder.Record(refused)
	recorder.RecordUncertainRefusal(acmeKey, noon, allowed.Periods)
	allowed.Requests = 0 // This makes it a correction.
	recorder.Record(allowed)
	// A check whose labels are split also has a row of endpoints.
	split := &recorder.currentBuffer().labels.rows[0]
	split.Key.IsSplit = true
	recorder.currentBuffer().endpoints.rows = slices.Insert(recorder.currentBuffer().endpoints.rows, 0, row[endpointKey]{split.Key.Details, split.Sum})
	stored := recorder.currentBuffer().batch()
	sample := &stored.Refusals[0]
	sample.Label, sample.Labels, sample.Measure = "large", allowed.Labels, model.Measure{Unit: limiter.UnitSpend, Currency: "USD"}
	return stored
}

// Instances fold each other's batches during an upgrade, and gob silently skips a field that was renamed.
func TestAStoredBatchStaysReadable(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/batch.hex")
	require.NoError(t, err)
	data, err := hex.DecodeString(string(text))
	require.NoError(t, err)
	stored, err := decodeBatch(data)
	require.NoError(t, err)

	want := everyField()
	assert.ElementsMatch(t, want.Callers, stored.Callers)
	want.Callers, stored.Callers = nil, nil
	assert.Equal(t, *want, stored)
}
