package usage

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/quotaline/quotaline/internal/storage/postgres"
)

const (
	// maxRowsPerFold splits a backlog, since deleting an account waits for the running fold.
	maxRowsPerFold = 1_000_000
	// foldTimeout allows for the largest batch, which is never split.
	foldTimeout = 30 * time.Minute
)

// folder decides when to fold the batches that the fleet has appended.
type folder struct {
	db  *postgres.DB
	now func() time.Time
	log *slog.Logger
	lag atomic.Int64 // a time.Duration
}

// foldIfDue folds unless waiting for more batches is worthwhile, or another instance is folding.
func (f *folder) foldIfDue(ctx context.Context) error {
	return f.foldIf(ctx, false, func(waiting postgres.Unfolded) bool {
		return hasFewRows(waiting) || waiting.Age >= foldPause(waiting.Rows)
	})
}

// foldPause returns how long a fold of that many rows waits for more batches. A very large fold
// waits longer than usual, so that folding leaves Postgres most of its time.
func foldPause(rows int) time.Duration {
	const usualMax, largeMax, pausePerRowIfLarge = 4 * time.Second, 10 * time.Second, 30 * time.Microsecond
	return max(min(time.Duration(rows)*pausePerRow, usualMax), min(time.Duration(rows)*pausePerRowIfLarge, largeMax))
}

func hasFewRows(waiting postgres.Unfolded) bool { return waiting.Rows <= fewRows }

// foldAll returns once every batch that had been appended is folded.
func (f *folder) foldAll(ctx context.Context) error {
	return f.foldIf(ctx, true, func(postgres.Unfolded) bool { return true })
}

// foldIf folds the batches that have been appended, if shouldFold. If another instance is folding, it waits or does nothing.
func (f *folder) foldIf(ctx context.Context, wait bool, shouldFold func(postgres.Unfolded) bool) error {
	ctx, cancel := context.WithTimeout(ctx, foldTimeout)
	defer cancel()
	waiting, err := f.db.UnfoldedUsage(ctx)
	if err != nil {
		return err
	}
	f.lag.Store(int64(waiting.Age))
	more := waiting.Rows > 0 && shouldFold(waiting)
	for more && err == nil {
		more = false // It stays so if another instance has the lock.
		err = f.db.WithUsageLock(ctx, wait, func(tx postgres.UsageTx) (err error) {
			more, err = f.foldOldest(ctx, tx, waiting.LastID)
			return err
		})
	}
	return err
}

// foldOldest folds batches up to lastID, and reports whether some may be left.
func (f *folder) foldOldest(ctx context.Context, tx postgres.UsageTx, lastID int64) (more bool, _ error) {
	sums := &fold{tx: tx, now: f.now()}
	more, err := tx.TakeBatches(ctx, lastID, maxRowsPerFold, func(data []byte) {
		decoded, err := decodeBatch(data)
		if err != nil { // Keeping it would stop the history of the whole fleet.
			f.log.Error("usage history dropped a batch that cannot be read", "cause", err)
			return
		}
		sums.add(&decoded)
	})
	if err != nil || len(sums.minutes.rows)+len(sums.denials) == 0 {
		return more, err
	}
	return more, sums.save(ctx)
}
