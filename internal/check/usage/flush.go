package usage

import (
	"context"
	"sync"
	"time"

	"github.com/quotaline/quotaline/internal/periodic"
)

const (
	// A row costs about the same to store however many checks it sums, so the pause before a flush
	// or a fold grows with the number of rows.
	pausePerRow   = 350 * time.Microsecond
	maxFlushPause = 3 * time.Second
	// fewRows is so few that storing them needs no pause, and does not delay a read.
	fewRows = int(periodic.Tick / pausePerRow)

	sendTimeout = time.Minute
)

// Run flushes and folds until ctx ends. Call [Recorder.Flush] after the last check.
func (r *Recorder) Run(ctx context.Context) {
	var folding sync.WaitGroup
	defer folding.Wait()
	folding.Go(func() {
		periodic.Job{Do: r.folder.foldIfDue, ErrorMessage: "cannot fold usage; it waits in Postgres"}.Run(ctx, r.log)
	})
	periodic.Job{
		Do: func(ctx context.Context) error {
			stored, err := r.appendBatch(ctx)
			if stored { // While it is quiet, pages need not wait for the other job as well.
				_ = r.folder.foldIf(ctx, false, hasFewRows) // The other job retries, and logs the error.
			}
			return err
		},
		Pause:        func() time.Duration { return min(time.Duration(r.bufferedRows())*pausePerRow, maxFlushPause) },
		ErrorMessage: "cannot store usage; it waits in memory",
	}.Run(ctx, r.log)
}

func (r *Recorder) bufferedRows() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.currentBuffer().size()
}

// Flush stores all that has been recorded. It leaves a large fold to any instance's background job.
func (r *Recorder) Flush(ctx context.Context) error {
	if _, err := r.appendBatch(ctx); err != nil {
		return err
	}
	_ = r.folder.foldIf(ctx, true, hasFewRows) // Nothing is lost if this fails.
	return nil
}

// Sync makes the history include all that this instance has recorded, and all that others have flushed.
func (r *Recorder) Sync(ctx context.Context) error {
	if _, err := r.appendBatch(ctx); err != nil {
		return err
	}
	return r.folder.foldAll(ctx)
}

// SyncIfQuiet is like [Recorder.Sync], but leaves large work to the background.
func (r *Recorder) SyncIfQuiet(ctx context.Context) error {
	if r.bufferedRows() > fewRows {
		return nil
	}
	return r.Flush(ctx)
}

// appendBatch appends all that has been recorded, and reports whether there was anything. After an error,
// the next call sends the same batch again, and Postgres stores it once.
func (r *Recorder) appendBatch(ctx context.Context) (stored bool, _ error) {
	if err := r.flushing.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer r.flushing.Release(1)
	if err := r.send(ctx); err != nil {
		return false, err
	}
	taken := r.takeBuffer()
	if taken == nil {
		return false, nil
	}
	flushed := taken.batch()
	r.sending.Size, r.sending.Data = flushed.size(), flushed.encode()
	err := r.send(ctx)
	return err == nil, err
}

// takeBuffer returns nil if the buffer is empty.
func (r *Recorder) takeBuffer() *buffer {
	r.mu.Lock()
	minuteRows, endpointRows, labelRows := len(r.buffer.minutes.rows), len(r.buffer.endpoints.rows), len(r.buffer.labels.rows)
	r.mu.Unlock()
	empty := newBuffer(minuteRows, endpointRows, labelRows) // Checks must not wait for this allocation.

	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.currentBuffer()
	if r.dropped > 0 {
		r.log.Error("usage history dropped checks because its buffer was full", "checks", r.dropped)
	}
	r.droppedEarlier += r.dropped
	r.dropped = 0
	if taken.size() == 0 {
		return nil
	}
	r.buffer, r.sendingRows = empty, len(taken.minutes.rows)
	return taken
}

func (r *Recorder) send(ctx context.Context) error {
	if r.sending.Data == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := r.db.AppendUsage(ctx, &r.sending); err != nil {
		return err
	}
	r.sending.Sequence++
	r.sending.Data = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sendingRows = 0
	return nil
}
