package usage

import (
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
)

// maxUnsummed is how many decisions are summed together. Their code and tables then stay in
// the CPU's cache, which they do not when each is summed between two requests.
const maxUnsummed = 128

// Recorder sums checks in memory, and stores the sums in the background. It is safe for concurrent use.
type Recorder struct {
	db     *postgres.DB
	log    *slog.Logger
	folder folder

	mu             sync.Mutex
	unsummed       []Decision // not yet in buffer
	buffer         *buffer
	names          nameLimiter
	units          []unitAmount // working memory of add
	capacity       int
	sendingRows    int   // the rows of totals in sending
	dropped        int64 // checks dropped since the last flush
	droppedEarlier int64 // checks dropped before the last flush
	checks         int64 // checks recorded since the start

	flushing *semaphore.Weighted // a mutex whose wait can be cancelled
	sending  postgres.UsageBatch // has Data from when it is taken from the buffer until it is stored
}

// NewRecorder returns a recorder. Call [Recorder.Run] to store what it records in the background.
func NewRecorder(db *postgres.DB, now func() time.Time, log *slog.Logger) *Recorder {
	return &Recorder{
		db: db, log: log, folder: folder{db: db, now: now, log: log},
		unsummed: make([]Decision, 0, maxUnsummed), buffer: newBuffer(0, 0, 0), names: newNameLimiter(), capacity: maxMinuteRows,
		flushing: semaphore.NewWeighted(1), sending: postgres.UsageBatch{Writer: rand.Text()},
	}
}

// Record adds a decision to the history. It keeps the decision's maps, which must not change afterwards.
func (r *Recorder) Record(d *Decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.checks += d.Requests
	r.unsummed = r.unsummed[:len(r.unsummed)+1]
	kept := &r.unsummed[len(r.unsummed)-1]
	metered := kept.Metered[:0]
	metered = append(metered, d.Metered...) // The limiter reuses that slice.
	*kept = *d
	kept.Metered = metered
	if len(r.unsummed) == maxUnsummed {
		r.sumRecorded()
	}
}

// currentBuffer returns the buffer once it includes every decision. The caller holds mu.
func (r *Recorder) currentBuffer() *buffer {
	r.sumRecorded()
	return r.buffer
}

func (r *Recorder) sumRecorded() {
	for i := range r.unsummed {
		r.add(&r.unsummed[i])
	}
	r.unsummed = r.unsummed[:0]
}

func (r *Recorder) add(d *Decision) {
	key := minuteKeyOf(d)
	if !r.buffer.minutes.fits(key, r.capacity) {
		r.dropped++
		return
	}
	endpoint, units := r.names.limit(d, r.units[:0])
	amounts := sum{Requests: d.Requests, Cost: d.Cost, Units: units}
	if d.correctsMeter() {
		amounts.Corrections = 1
	}
	r.buffer.add(d, key, &amounts)
	details, isUnderAllLabels := r.buffer.endpointKeyOf(d, endpoint), false
	if len(d.Labels) > 0 {
		labelled := labelKeyOf(d, &key, details)
		r.names.limitLabels(d, func(set []byte, isSplit bool) {
			labelled.IsSplit = isSplit
			isUnderAllLabels = r.buffer.addLabelled(labelled, set, &amounts) && !isSplit
		})
	}
	if !isUnderAllLabels {
		r.buffer.endpoints.add(details, &amounts)
	}
	r.units = units
}

// RecordUncertainRefusal notes a check that a meter may have counted, although its caller got a refusal.
func (r *Recorder) RecordUncertainRefusal(scope model.Scope, at time.Time, periods model.Periods) {
	key := minuteKeyOf(&Decision{Scope: scope, At: at, Periods: periods})
	r.mu.Lock()
	defer r.mu.Unlock()
	if minutes := &r.currentBuffer().minutes; minutes.fits(key, r.capacity) {
		minutes.add(key, &sum{UncertainRefusals: 1})
	}
}

// Checks returns how many decisions have been recorded so far.
func (r *Recorder) Checks() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.checks
}

// Backlog returns the number of rows of totals not yet stored, and of checks dropped because the buffer was full.
func (r *Recorder) Backlog() (rows int, dropped int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	rows = len(r.currentBuffer().minutes.rows) + r.sendingRows
	return rows, r.droppedEarlier + r.dropped
}

// FoldLag returns how long the fleet's oldest batch had waited to be folded, when this instance last looked.
func (r *Recorder) FoldLag() time.Duration {
	return time.Duration(r.folder.lag.Load())
}
