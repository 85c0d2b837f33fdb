package postgres

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// transactionKey is the context key of a [sharedTx].
type transactionKey struct{}

// sharedTx holds the transaction of [DB.Atomically] while that is open.
type sharedTx = atomic.Pointer[pgx.Tx]

// Atomically commits the writes that do makes with its context together, when it
// returns nil.
//
// The transaction begins at the first [DB.Write], so the work before that holds no
// connection or lock. From then on, queries with the context join the transaction
// and see its changes, and so must not run concurrently. Methods that begin a
// transaction of their own, such as [DB.Snapshot], stay outside it.
func (db *DB) Atomically(ctx context.Context, do func(context.Context) error) error {
	shared := new(sharedTx)
	defer func() {
		if tx := shared.Swap(nil); tx != nil {
			_ = (*tx).Rollback(ctx) // does nothing after a commit, and closes the connection if it fails
			db.writing.Release(1)
		}
	}()
	if err := do(context.WithValue(ctx, transactionKey{}, shared)); err != nil {
		return err
	}
	if tx := shared.Load(); tx != nil {
		return (*tx).Commit(ctx)
	}
	return nil
}

// writeTransaction runs write in a transaction, or within [DB.Atomically] in a
// savepoint of the shared one.
//
// Writes queue for db.writing before they take a connection. Only one can hold the
// lock in Postgres anyway, and if the others filled the pool while they waited,
// they would stall every read, including those that the first is waiting for.
func (db *DB) writeTransaction(ctx context.Context, write func(pgx.Tx) error) error {
	if tx := openTransaction(ctx); tx != nil {
		return pgx.BeginFunc(ctx, tx, write)
	}
	if err := db.writing.Acquire(ctx, 1); err != nil {
		return err
	}
	shared, atomically := ctx.Value(transactionKey{}).(*sharedTx)
	if !atomically {
		defer db.writing.Release(1)
		return pgx.BeginFunc(ctx, db.pool, write)
	}
	tx, err := db.pool.Begin(ctx)
	if err != nil {
		db.writing.Release(1)
		return err
	}
	shared.Store(&tx)
	return pgx.BeginFunc(ctx, tx, write)
}

// Uncommitted reports whether the context belongs to a [DB.Atomically] that has
// begun its transaction.
func Uncommitted(ctx context.Context) bool {
	return openTransaction(ctx) != nil
}

func openTransaction(ctx context.Context) pgx.Tx {
	if shared, ok := ctx.Value(transactionKey{}).(*sharedTx); ok {
		if tx := shared.Load(); tx != nil {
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
