// Package usage records the usage history. Package enforce adds each decided check to a buffer in
// memory, and a background job flushes the buffer to Postgres, so no check waits for the database.
package usage

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/periodic"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// maxRows limits the buffer to about 200 MB while Postgres is unavailable.
	maxRows = 500_000

	// Each row costs Postgres about the same however many checks it sums, so the pause before a
	// flush grows with the number of buffered rows.
	pausePerRow = 700 * time.Microsecond
	maxPause    = 7 * time.Second

	// A batch of batchRows takes half a second to store. Instances store one at a time, so with
	// larger batches a backlog across the fleet would make each instance exceed sendTimeout.
	batchRows   = 10_000
	sendTimeout = time.Minute
)

// Decision is a check that was allowed or refused.
type Decision struct {
	model.Scope
	At      time.Time
	Billing model.Period
	// RefusedBy names the rule that refused the check, or is empty if the check was allowed.
	RefusedBy string
	Cost      int64
	// Version is the plan version that decided the check. WouldRefuse holds that version's shadow
	// rules that would have refused an allowed check.
	Version     *model.PlanVersion
	WouldRefuse model.RuleSet
}

// Recorder sums checks into one row for each subject, minute and outcome. It is safe for concurrent use.
type Recorder struct {
	db  *postgres.DB
	log *slog.Logger

	mu             sync.Mutex
	rows           []postgres.UsageRow
	rowIndex       map[rowKey]int
	capacity       int
	sendingRows    int   // len(sending), for readers that hold only mu
	dropped        int64 // checks dropped since the last flush
	droppedEarlier int64 // checks dropped before the last flush
	checks         int64 // checks recorded since the start

	flushing *semaphore.Weighted // a mutex whose wait can be cancelled
	sending  []postgres.UsageRow // rows taken from the buffer and not yet stored
	batch    postgres.UsageBatch // the leading rows of sending
}

type rowKey struct {
	account, key, minute, period int64
	version                      *model.PlanVersion
	wouldRefuse                  model.RuleSet
	plan, rule                   string
}

// NewRecorder returns a recorder. Call [Recorder.Run] to flush it in the background.
func NewRecorder(db *postgres.DB, log *slog.Logger) *Recorder {
	return &Recorder{
		db: db, log: log, rowIndex: map[rowKey]int{}, capacity: maxRows,
		flushing: semaphore.NewWeighted(1), batch: postgres.UsageBatch{Writer: rand.Text()},
	}
}

// Record counts an allowed check.
func (r *Recorder) Record(d *Decision) {
	r.add(d, 1, nil)
}

// RecordRefusal counts a refused check, and keeps sample as its row's latest refusal.
func (r *Recorder) RecordRefusal(d *Decision, sample model.RefusalSample) {
	sanitize(&sample)
	r.add(d, 1, &sample)
}

// AdjustCost adds d.Cost, which is negative for a refund, to the usage at d.At without counting a request.
func (r *Recorder) AdjustCost(d *Decision) {
	r.add(d, 0, nil)
}

// Checks returns how many decisions have been recorded so far.
func (r *Recorder) Checks() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checks
}

// Backlog returns the number of rows not yet stored, and of checks dropped because the buffer was full.
func (r *Recorder) Backlog() (rows int, dropped int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.rows) + r.sendingRows, r.droppedEarlier + r.dropped
}

func (r *Recorder) add(d *Decision, requests int64, sample *model.RefusalSample) {
	const secondsPerMinute = 60
	minute := d.At.Unix() / secondsPerMinute * secondsPerMinute
	key := rowKey{d.AccountID, d.KeyID, minute, d.Billing.Start.Unix(), d.Version, d.WouldRefuse, d.Plan, d.RefusedBy}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.checks += requests
	index, known := r.rowIndex[key]
	if !known {
		index = len(r.rows)
		if index >= r.capacity {
			r.dropped++
			return
		}
		r.rowIndex[key] = index
		r.rows = append(r.rows, postgres.UsageRow{
			Scope: d.Scope, Minute: time.Unix(minute, 0), Rule: d.RefusedBy, Billing: d.Billing, Version: d.Version, WouldRefuse: d.WouldRefuse,
		})
	}
	row := &r.rows[index]
	row.Requests += requests
	row.Cost = model.AddCost(row.Cost, d.Cost)
	if sample != nil {
		row.Latest = *sample
	}
}

// sanitize drops the query string of a sample's route, which may hold secrets, and limits the sample's size.
func sanitize(sample *model.RefusalSample) {
	const maxRouteBytes, maxUnits = 200, 8
	path, _, _ := strings.Cut(sample.Route, "?")
	sample.Partial = len(path) > maxRouteBytes || len(sample.Units) > maxUnits
	if len(sample.Route) > maxRouteBytes {
		path = strings.Clone(path[:min(len(path), maxRouteBytes)])
	}
	sample.Route = path
	if sample.Partial {
		sample.Units = nil
	}
}

// Run flushes until ctx ends. Call [Recorder.Flush] after the last check.
func (r *Recorder) Run(ctx context.Context) {
	periodic.Job{Do: r.Flush, Pause: r.pause, ErrorMessage: "cannot store usage; it waits in memory"}.Run(ctx, r.log)
}

func (r *Recorder) pause() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(time.Duration(len(r.rows))*pausePerRow, maxPause)
}

// FlushForRead flushes if the buffer is small, so that reports on a quiet instance include its latest checks.
func (r *Recorder) FlushForRead(ctx context.Context) error {
	if r.pause() > periodic.Tick {
		return nil
	}
	return r.Flush(ctx)
}

// Flush stores all that has been recorded. After an error, the next call sends
// the same batch again, and Postgres counts it once.
func (r *Recorder) Flush(ctx context.Context) error {
	if err := r.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.flushing.Release(1)
	if err := r.send(ctx); err != nil {
		return err
	}
	r.swapBuffers()
	return r.send(ctx)
}

func (r *Recorder) swapBuffers() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropped > 0 {
		r.log.Error("usage history dropped checks because its buffer was full", "checks", r.dropped)
	}
	r.droppedEarlier += r.dropped
	r.dropped = 0
	r.sending, r.rows = r.rows, r.sending
	r.sendingRows = len(r.sending)
	clear(r.rowIndex)
}

func (r *Recorder) send(ctx context.Context) error {
	for len(r.sending) > 0 {
		r.batch.Rows = r.sending[:min(len(r.sending), batchRows)]
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		err := r.db.AddUsage(ctx, &r.batch)
		cancel()
		if err != nil {
			return err
		}
		r.batch.Sequence++
		r.mu.Lock()
		r.sending = slices.Delete(r.sending, 0, len(r.batch.Rows))
		r.sendingRows = len(r.sending)
		r.mu.Unlock()
	}
	return nil
}
