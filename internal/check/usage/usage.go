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

	"github.com/quotaline/quotaline/internal/jobs/periodic"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// maxRows bounds what waits while Postgres is away, at about 200 MB.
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
	// Version is that of the plan which decided. WouldRefuse holds those of its
	// shadow rules that would have refused an allowed check.
	Version     *model.PlanVersion
	WouldRefuse model.RuleSet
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
	checks   int64 // since the start

	flushing *semaphore.Weighted // a lock that a caller can give up on
	taken    []postgres.UsageRow // until they have landed
	batch    postgres.UsageBatch // the first of them
}

type rowKey struct {
	account, key, minute, period int64
	version                      *model.PlanVersion
	wouldRefuse                  model.RuleSet
	plan, rule                   string
}

// NewRecorder returns a recorder that needs [Recorder.Run].
func NewRecorder(db *postgres.DB, log *slog.Logger) *Recorder {
	return &Recorder{
		db: db, log: log, rowOf: map[rowKey]int{}, capacity: maxRows,
		flushing: semaphore.NewWeighted(1), batch: postgres.UsageBatch{Writer: rand.Text()},
	}
}

// Record counts an allowed check.
func (r *Recorder) Record(d *Decision) {
	r.add(d, 1, nil)
}

// RecordRefusal counts a 429, and keeps it as the sample of its row.
func (r *Recorder) RecordRefusal(d *Decision, sample model.RefusalSample) {
	trim(&sample)
	r.add(d, 1, &sample)
}

// AdjustCost adds d.Cost, which is negative for a refund, to what was allowed at
// d.At, and counts no request.
func (r *Recorder) AdjustCost(d *Decision) {
	r.add(d, 0, nil)
}

// Checks returns how many decisions have been recorded so far.
func (r *Recorder) Checks() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checks
}

// Backlog returns how many rows wait to be stored, and how many checks the history
// has missed because too many did.
func (r *Recorder) Backlog() (rows int, missed int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.rows) + r.unsent, r.missed + r.dropped
}

func (r *Recorder) add(d *Decision, requests int64, sample *model.RefusalSample) {
	const secondsPerMinute = 60
	minute := d.At.Unix() / secondsPerMinute * secondsPerMinute
	key := rowKey{d.AccountID, d.KeyID, minute, d.Billing.Start.Unix(), d.Version, d.WouldRefuse, d.Plan, d.RefusedBy}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.checks += requests
	index, known := r.rowOf[key]
	if !known {
		if index = len(r.rows); index >= r.capacity {
			r.dropped++
			return
		}
		r.rowOf[key] = index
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

// trim drops the query of a sample's route, which may hold secrets, and bounds the
// sample's size.
func trim(sample *model.RefusalSample) {
	const longestRoute, mostUnits = 200, 8
	path, _, _ := strings.Cut(sample.Route, "?")
	sample.Partial = len(path) > longestRoute || len(sample.Units) > mostUnits
	if len(sample.Route) > longestRoute {
		path = strings.Clone(path[:min(len(path), longestRoute)])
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
	return min(time.Duration(len(r.rows))*pausePerRow, longestPause)
}

// FlushForRead flushes if that is cheap, so that a quiet instance reports a check
// straight after deciding it.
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
