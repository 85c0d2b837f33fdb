package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// UsageBatch is one flush. A writer numbers its batches in increasing order, and resends each until
// it is stored.
type UsageBatch struct {
	Writer   string
	Sequence int64
	// Size is the number of rows that Data encodes.
	Size int
	Data []byte
}

// AppendUsage stores a batch for a later fold, unless it was stored before. It waits for no other writer.
func (db *DB) AppendUsage(ctx context.Context, batch *UsageBatch) error {
	return Queries{db.pool}.exec(ctx, `
		WITH fresh AS (
			INSERT INTO usage_flushes AS f VALUES ($1, $2)
			ON CONFLICT (writer) DO UPDATE SET sequence = $2, flushed_at = now() WHERE f.sequence < $2 RETURNING writer
		)
		INSERT INTO usage_batches (size, data) SELECT $3, $4 FROM fresh`, batch.Writer, batch.Sequence, batch.Size, batch.Data)
}

// Unfolded describes the batches that wait to be folded, that is, added to the tables of usage.
type Unfolded struct {
	Rows int
	// Age is that of the oldest batch, and LastID identifies the newest.
	Age    time.Duration
	LastID int64
}

// UnfoldedUsage returns the zero Unfolded if no batch waits.
func (q Queries) UnfoldedUsage(ctx context.Context) (u Unfolded, err error) {
	err = q.conn.QueryRow(ctx, `
		SELECT coalesce(sum(size), 0), coalesce(now() - min(appended_at), '0'), coalesce(max(id), 0) FROM usage_batches`,
	).Scan(&u.Rows, &u.Age, &u.LastID)
	return u, err
}

// usageLock serializes everything that changes the tables of usage: folding batches, closing billing periods, deleting
// accounts, and the flushes of version 0.1.0.
const usageLock = "hashtext('quotaline usage')"

func (q Queries) lockUsage(ctx context.Context) error {
	return q.exec(ctx, "SELECT pg_advisory_xact_lock("+usageLock+")")
}

// UsageTx is a transaction that holds the lock on the tables of usage.
type UsageTx struct {
	Queries
}

// WithUsageLock runs do in a [UsageTx]. If wait is false and the lock is taken, it does nothing.
func (db *DB) WithUsageLock(ctx context.Context, wait bool, do func(UsageTx) error) error {
	return db.ownTransaction(ctx, func(q Queries) (err error) {
		locked := true
		if wait {
			err = q.lockUsage(ctx)
		} else {
			locked, err = queryValue[bool](ctx, q, "SELECT pg_try_advisory_xact_lock("+usageLock+")")
		}
		if err != nil || !locked {
			return err
		}
		return do(UsageTx{q})
	})
}

// TakeBatches deletes the oldest batches up to lastID, and passes the data of each to use. It stops
// after the batch that reaches maxRows, and reports whether it did.
func (tx UsageTx) TakeBatches(ctx context.Context, lastID int64, maxRows int, use func(data []byte)) (reachedMax bool, _ error) {
	var (
		data []byte
		rows int
		size int
	)
	taken, _ := tx.conn.Query(ctx, `
		WITH taken AS (
			DELETE FROM usage_batches WHERE id IN (
				SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY id) - size AS earlier FROM usage_batches WHERE id <= $1) b WHERE earlier < $2
			) RETURNING id, size, data
		)
		SELECT size, data FROM taken ORDER BY id`, lastID, maxRows) // ForEachRow reports the error
	_, err := pgx.ForEachRow(taken, []any{&size, &data}, func() error {
		rows += size
		use(data)
		return nil
	})
	return rows >= maxRows, err
}
