// Package postgres holds all of Quotaline's SQL. [Queries] has the statements that run in or outside a
// transaction, and [Tx] has those that must be part of a [DB.Write]. No check waits for this package.
package postgres

import (
	"context"
	"errors"
	"fmt"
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
