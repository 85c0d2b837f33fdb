// Package postgres holds all of Quotaline's SQL. [Queries] has the statements that run in or outside a
// transaction, and [Tx] has those that must be part of a [DB.Write]. No check waits for this package.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/migrations"
)

const (
	connectTimeout = 5 * time.Second
	poolSize       = 8
)

// sessionSettings are sent as statements, because PgBouncer rejects them as startup parameters.
const sessionSettings = `
	-- JIT compilation and starting parallel workers both take longer than our queries. A generic
	-- plan ignores the arguments, so it cannot tell an array of one from an array of a million.
	SET jit = off; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_custom_plan; SET work_mem = '16MB';
	-- An instance that disappears must not hold its locks for the hours that TCP would wait by default.
	SET idle_in_transaction_session_timeout = '2min'; SET tcp_user_timeout = '2min';
	SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6`

// DB is a migrated database. It is safe for concurrent use.
type DB struct {
	Queries
	pool    *pgxpool.Pool
	writing *semaphore.Weighted // held while a write has a connection
}

// Queries holds the statements that work both inside and outside a transaction.
type Queries struct {
	conn interface {
		Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
		Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
		QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	}
}

var errBadURL = errors.New("invalid Postgres URL: write it as postgres://user:password@host:5432/database, " +
	"with special characters percent-encoded")

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // the error's text may contain the password
		return nil, errBadURL
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Open connects and migrates the schema. It fails if the database uses a feature that this build lacks.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if config.PingTimeout == 0 { // otherwise each idle connection to a dead server would stall a caller
		config.PingTimeout = connectTimeout
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		return nil
	}
	if err := requireSessionPooling(ctx, config.ConnConfig); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	config.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, sessionSettings).Close()
	}
	if err := migrateUp(ctx, *config.ConnConfig, migrations.Files); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	db := &DB{Queries: Queries{contextConn{pool}}, pool: pool, writing: semaphore.NewWeighted(1)}
	if err := db.requireFeatures(ctx, model.Features); err != nil {
		db.Close()
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return db, nil
}

// Close disconnects.
func (db *DB) Close() {
	db.pool.Close()
}

// Ping reports whether Postgres answers.
func (db *DB) Ping(ctx context.Context) error {
	return db.pool.Ping(ctx)
}

// Snapshot runs read in a read-only transaction, so that all of its queries see the same data.
func (db *DB) Snapshot(ctx context.Context, read func(Queries) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, db.pool, options, func(tx pgx.Tx) error { return read(Queries{tx}) })
}

// sanitizeText replaces NUL bytes and invalid UTF-8, which Postgres rejects in text.
func sanitizeText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func (q Queries) exec(ctx context.Context, sql string, args ...any) error {
	_, err := q.conn.Exec(ctx, sql, args...)
	return err
}

func collect[T any](ctx context.Context, q Queries, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := q.conn.Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, scan)
}

// queryValue runs a query that returns a single value.
func queryValue[T any](ctx context.Context, q Queries, sql string, args ...any) (value T, err error) {
	err = q.conn.QueryRow(ctx, sql, args...).Scan(&value)
	return value, err
}

// scanInto returns a scanner that stores a row's columns in the targets that fields lists.
func scanInto[T any](fields func(*T) []any) pgx.RowToFunc[T] {
	return func(row pgx.CollectableRow) (value T, err error) {
		err = row.Scan(fields(&value)...)
		return value, err
	}
}

// firstOrNotFound returns the row that a lookup by name found, or a not-found error.
func firstOrNotFound[T any](found []T, err error, kind model.Kind, name string) (row T, _ error) {
	switch {
	case err != nil:
		return row, err
	case len(found) == 0:
		return row, model.NotFound(kind, name)
	}
	return found[0], nil
}

// foldName returns the folded form of a name. For an invalid name, which Postgres might reject, it
// returns "", which matches nothing.
func foldName(name string) string {
	if !model.IsName(name) {
		return ""
	}
	return model.Fold(name)
}

// column returns one field of each row, as an array argument for unnest.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i := range rows {
		fields[i] = field(&rows[i])
	}
	return fields
}

// RowsPerStatement bounds a statement's arguments, which the driver copies several times.
const RowsPerStatement = 10_000

// InChunks calls write with parts of the rows, and not at all if there are none.
func InChunks[Row any](rows []Row, write func([]Row) error) error {
	for chunk := range slices.Chunk(rows, RowsPerStatement) {
		if err := write(chunk); err != nil {
			return err
		}
	}
	return nil
}
