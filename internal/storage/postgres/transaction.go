package postgres

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// transactionKey is the context key of a [sharedTx].
type transactionKey struct{}

// commitTimeout bounds a commit, which ignores the cancellation of its caller's context.
const commitTimeout = 10 * time.Second

// sharedTx holds the transaction of [DB.Atomically] while it is open.
type sharedTx struct {
	open atomic.Pointer[pgx.Tx]
	// release is called when the open transaction has ended.
	release func()
}

func (s *sharedTx) end(ctx context.Context) {
	if tx := s.open.Swap(nil); tx != nil {
		_ = (*tx).Rollback(ctx) // does nothing after a commit, and closes the connection if it fails
		s.release()
	}
}

// Atomically commits the writes that do makes with its context together, when it
// returns nil.
//
// The transaction begins at the first [DB.Write] or [DB.Transaction] that succeeds,
// so the work before that holds no connection or lock. From then on, queries with
// the context join the transaction and see its changes, and so must not run
// concurrently. Methods that begin a transaction of their own, such as
// [DB.Snapshot], stay outside it.
func (db *DB) Atomically(ctx context.Context, do func(context.Context) error) error {
	shared := new(sharedTx)
	defer shared.end(ctx)
	if err := do(context.WithValue(ctx, transactionKey{}, shared)); err != nil {
		return err
	}
	tx := shared.open.Load()
	if tx == nil {
		return nil
	}
	// Cancelling now would leave it unknown whether the commit happened.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	return (*tx).Commit(ctx)
}

// Transaction runs do in a transaction. Unlike [DB.Write], it does not wait for other writes.
func (db *DB) Transaction(ctx context.Context, do func(Queries) error) error {
	return db.transact(ctx, func() {}, func(tx pgx.Tx) error { return do(Queries{tx}) })
}

// ownTransaction runs do in a new transaction, even within [DB.Atomically].
func (db *DB) ownTransaction(ctx context.Context, do func(Queries) error) error {
	return pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error { return do(Queries{tx}) })
}

// writeTransaction acquires db.writing before it takes a connection. Only one write can hold the
// lock in Postgres anyway. If waiting writes filled the pool, they would stall every read,
// including the reads that the running write needs.
func (db *DB) writeTransaction(ctx context.Context, write func(pgx.Tx) error) error {
	if InTransaction(ctx) {
		return db.transact(ctx, func() {}, write)
	}
	if err := db.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	return db.transact(ctx, func() { db.writing.Release(1) }, write)
}

// transact runs do in a transaction, which is the shared one within [DB.Atomically]. If transact
// begins the transaction, release is called when the transaction ends.
func (db *DB) transact(ctx context.Context, release func(), do func(pgx.Tx) error) error {
	if tx := openTransaction(ctx); tx != nil {
		return pgx.BeginFunc(ctx, tx, do) // a savepoint
	}
	shared, atomically := ctx.Value(transactionKey{}).(*sharedTx)
	if !atomically {
		defer release()
		return pgx.BeginFunc(ctx, db.pool, do)
	}
	tx, err := db.pool.Begin(ctx)
	if err != nil {
		release()
		return err
	}
	shared.release = release
	shared.open.Store(&tx)
	if err := do(tx); err != nil {
		shared.end(ctx)
		return err
	}
	return nil
}

// InTransaction reports whether the context belongs to a [DB.Atomically] that has
// begun its transaction.
func InTransaction(ctx context.Context) bool {
	return openTransaction(ctx) != nil
}

func openTransaction(ctx context.Context) pgx.Tx {
	if shared, ok := ctx.Value(transactionKey{}).(*sharedTx); ok {
		if tx := shared.open.Load(); tx != nil {
			return *tx
		}
	}
	return nil
}

// contextConn sends a query to its context's open transaction, or else to the pool.
type contextConn struct {
	pool *pgxpool.Pool
}

func (c contextConn) queries(ctx context.Context) Queries {
	if tx := openTransaction(ctx); tx != nil {
		return Queries{tx}
	}
	return Queries{c.pool}
}

func (c contextConn) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return c.queries(ctx).conn.Exec(ctx, sql, args...)
}

func (c contextConn) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return c.queries(ctx).conn.Query(ctx, sql, args...)
}

func (c contextConn) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return c.queries(ctx).conn.QueryRow(ctx, sql, args...)
}
