// Package postgres holds all of Quotaline's SQL.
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

// sessionSettings are sent as statements, since PgBouncer refuses them at start-up.
const sessionSettings = `
	-- Compiling, or starting workers, takes longer than our queries. A plan made
	-- without the arguments cannot tell a list of one from a list of a million.
	SET jit = off; SET max_parallel_workers_per_gather = 0; SET plan_cache_mode = force_custom_plan; SET work_mem = '16MB';
	-- An instance that vanishes must not keep the others from its locks for the hours that TCP waits.
	SET idle_in_transaction_session_timeout = '2min'; SET tcp_user_timeout = '2min';
	SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6`

// DB is a migrated database. It is safe for concurrent use.
type DB struct {
	Queries
	pool    *pgxpool.Pool
	writing *semaphore.Weighted // held while a write has a connection
}

// Queries are the statements that run alike in a transaction and outside one.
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
	if err != nil { // its text may repeat the password
		return nil, errBadURL
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Open connects and brings the schema up to date. It refuses a database that
// uses a feature which this build lacks.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if config.PingTimeout == 0 { // or each idle connection to a server that vanished would use up a caller's time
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
	if err := requireSessions(ctx, config.ConnConfig); err != nil {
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

// Snapshot runs queries that all see the same moment.
func (db *DB) Snapshot(ctx context.Context, read func(Queries) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, db.pool, options, func(tx pgx.Tx) error { return read(Queries{tx}) })
}

// storable replaces what Postgres refuses in text.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func collect[T any](ctx context.Context, q Queries, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := q.conn.Query(ctx, sql, args...) // CollectRows reports the error
	return pgx.CollectRows(rows, scan)
}

// only returns the thing that a look-up by name found.
func only[T any](found []T, err error, kind model.Kind, name string) (thing T, _ error) {
	switch {
	case err != nil:
		return thing, err
	case len(found) == 0:
		return thing, model.NotFound(kind, name)
	}
	return found[0], nil
}

// idOf is the folded form of a name. Text that is no name, which Postgres might
// reject, becomes one that matches nothing.
func idOf(name string) string {
	if !model.IsName(name) {
		return ""
	}
	return model.Fold(name)
}

// column lists one field of many rows, for unnest.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i := range rows {
		fields[i] = field(&rows[i])
	}
	return fields
}
