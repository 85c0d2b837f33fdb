// Package usage counts decisions in memory, and flushes them to Postgres off the
// path of the check.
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
	"github.com/quotaline/quotaline/internal/postgres"
)

const (
	// maxRows bounds what waits while Postgres is away, at about 150 MB.
	maxRows = 500_000

	// A flush costs Postgres about the same for each row, however many checks the
	// row sums. So the more rows, the longer the pause before the next.
	pausePerRow  = 700 * time.Microsecond
	longestPause = 7 * time.Second

	// batchRows take half a second to store. Instances take turns, so with larger
	// batches a whole fleet's backlog would run each of them into sendTimeout.
	batchRows   = 10_000
	sendTimeout = time.Minute
)

// Decision is an allowed check or a 429.
type Decision struct {
	model.Scope
	At      time.Time
	Billing model.Period
	// RefusedBy is the rule that bound, or empty if the check was allowed.
	RefusedBy string
	Cost      int64
	// Route and RetryAfter describe a refusal, for the sample of the latest.
	Route      string
	RetryAfter time.Duration

	shadow bool
}

// Recorder is safe for concurrent use.
type Recorder struct {
	db  *postgres.DB
	log *slog.Logger

	mu       sync.Mutex
	rows     []postgres.UsageRow
	rowOf    map[rowKey]int
	capacity int
	unsent   int   // the length of taken
	dropped  int64 // since the last flush
	missed   int64 // before it

	flushing *semaphore.Weighted // a lock that a caller can give up on
	taken    []postgres.UsageRow // until they have landed
	batch    postgres.UsageBatch // the first of them
}

type rowKey struct {
	account, key, minute, period int64
	plan, rule                   string
	shadow                       bool
}

// NewRecorder returns a recorder that needs [Recorder.Run].
func NewRecorder(db *postgres.DB, log *slog.Logger) *Recorder {
	return &Recorder{
		db: db, log: log, rowOf: map[rowKey]int{}, capacity: maxRows,
		flushing: semaphore.NewWeighted(1), batch: postgres.UsageBatch{Writer: rand.Text()},
	}
}

// Record counts a decision.
func (r *Recorder) Record(d *Decision) {
	r.add(d, 1)
}

// Correct adds d.Cost, which is negative for a refund, to what was allowed at
// d.At, and counts no request.
func (r *Recorder) Correct(d *Decision) {
	r.add(d, 0)
}

// RecordShadow counts a check that a plan's shadow rule would have refused.
func (r *Recorder) RecordShadow(accountID int64, plan, rule string, at time.Time) {
	r.add(&Decision{Scope: model.Scope{AccountID: accountID, Plan: model.Fold(plan)}, At: at, RefusedBy: rule, shadow: true}, 1)
}

// Backlog returns how many rows wait to be stored, and how many checks the history
// has missed because too many did.
func (r *Recorder) Backlog() (rows int, missed int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.rows) + r.unsent, r.missed + r.dropped
}

func (r *Recorder) add(d *Decision, requests int64) {
	const secondsPerMinute = 60
	minute := d.At.Unix() / secondsPerMinute * secondsPerMinute
	key := rowKey{d.AccountID, d.KeyID, minute, d.Billing.Start.Unix(), d.Plan, d.RefusedBy, d.shadow}

	r.mu.Lock()
	defer r.mu.Unlock()
	index, known := r.rowOf[key]
	if !known {
		if index = len(r.rows); index >= r.capacity {
			r.dropped++
			return
		}
		r.rowOf[key] = index
		r.rows = append(r.rows, postgres.UsageRow{Scope: d.Scope, Minute: time.Unix(minute, 0), Rule: d.RefusedBy, Billing: d.Billing, Shadow: d.shadow})
	}
	row := &r.rows[index]
	row.Requests += requests
	row.Cost = model.AddCost(row.Cost, d.Cost)
	if d.RefusedBy != "" {
		row.Latest = postgres.RefusalSample{At: d.At, Route: pathOf(d.Route), RetryAfter: d.RetryAfter}
	}
}

// pathOf drops a route's query, which may hold secrets, and bounds its length.
func pathOf(route string) string {
	const longest = 200
	path, _, _ := strings.Cut(route, "?")
	if len(route) > longest {
		return strings.Clone(path[:min(len(path), longest)])
	}
	return path
}

// Run flushes until ctx ends. Call [Recorder.Flush] after the last check.
func (r *Recorder) Run(ctx context.Context) {
	periodic.Job{Do: r.Flush, Pause: r.pause, Complaint: "cannot store usage; it waits in memory"}.Run(ctx, r.log)
}

func (r *Recorder) pause() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return min(time.Duration(len(r.rows))*pausePerRow, longestPause)
}

// Freshen flushes if that is cheap, so that a quiet instance reports a check
// straight after deciding it.
func (r *Recorder) Freshen(ctx context.Context) error {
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
	r.takeRows()
	return r.send(ctx)
}

func (r *Recorder) takeRows() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dropped > 0 {
		r.log.Error("usage history misses checks, since its buffer was full", "checks", r.dropped)
	}
	r.unsent, r.missed = len(r.rows), r.missed+r.dropped
	r.taken, r.rows, r.dropped = r.rows, r.taken, 0
	clear(r.rowOf)
}

func (r *Recorder) send(ctx context.Context) error {
	for len(r.taken) > 0 {
		r.batch.Rows = r.taken[:min(len(r.taken), batchRows)]
		ctx, cancel := context.WithTimeout(ctx, sendTimeout)
		err := r.db.AddUsage(ctx, &r.batch)
		if cancel(); err != nil {
			return err
		}
		r.batch.Sequence++
		r.mu.Lock()
		r.taken = slices.Delete(r.taken, 0, len(r.batch.Rows))
		r.unsent = len(r.taken)
		r.mu.Unlock()
	}
	return nil
}
