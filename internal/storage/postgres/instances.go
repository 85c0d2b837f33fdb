package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// forgetAfter is how long a silent instance may still be serving, cut off from Postgres.
const forgetAfter = time.Hour

// Heartbeat is what an instance says about itself.
type Heartbeat struct {
	ID, Name string
	// Features are those that it understands.
	Features []model.Feature
	// Degraded counts the checks that it has decided without Redis.
	Degraded int64
	Warnings []model.Warning
	// ChecksPerSecond is its recent rate of allowed checks and 429s.
	ChecksPerSecond float64
}

// Join is an instance's first [Queries.SaveHeartbeat]. It fails if a feature is in use that
// the instance lacks, and otherwise keeps such features from coming into use.
func (db *DB) Join(ctx context.Context, beat Heartbeat, overdueAfter time.Duration) (rank, size int, err error) {
	err = pgx.BeginFunc(ctx, db.pool, func(tx pgx.Tx) error {
		q := Queries{tx}
		if _, err := tx.Exec(ctx, "LOCK TABLE features IN SHARE MODE"); err != nil {
			return err
		}
		if err := q.requireFeatures(ctx, beat.Features); err != nil {
			return err
		}
		rank, size, err = q.SaveHeartbeat(ctx, beat, overdueAfter)
		return err
	})
	return rank, size, err
}

// SaveHeartbeat says that an instance lives, and forgets those silent for an hour. It
// returns how many are alive, and the instance's place among them, from 0.
func (q Queries) SaveHeartbeat(ctx context.Context, beat Heartbeat, overdueAfter time.Duration) (rank, size int, err error) {
	err = q.conn.QueryRow(ctx, `
		WITH forgotten AS (
			DELETE FROM instances WHERE id IN (
				SELECT id FROM instances WHERE seen_at < now() - $7::interval AND id <> $1 FOR UPDATE SKIP LOCKED)
		), beat AS (
			INSERT INTO instances AS i (id, name, features, warnings, checks_per_second) VALUES ($1, $2, $3, $5, $8) ON CONFLICT (id) DO UPDATE
			SET seen_at = now(), warnings = $5, checks_per_second = $8,
				degraded = $4, degraded_at = CASE WHEN $4 > i.degraded THEN now() ELSE i.degraded_at END
		)
		SELECT count(*) FILTER (WHERE id < $1), count(*) + 1 FROM instances WHERE id <> $1 AND seen_at > now() - $6::interval`,
		beat.ID, beat.Name, namesOf(beat.Features), beat.Degraded, beat.Warnings, overdueAfter, forgetAfter, beat.ChecksPerSecond).Scan(&rank, &size)
	return rank, size, err
}

// ForgetInstances is for a private database, whose earlier instances must all have ended.
func (q Queries) ForgetInstances(ctx context.Context) error {
	_, err := q.conn.Exec(ctx, "DELETE FROM instances")
	return err
}

// Leave forgets an instance that stops in good order.
func (q Queries) Leave(ctx context.Context, id string) error {
	_, err := q.conn.Exec(ctx, "DELETE FROM instances WHERE id = $1", id)
	return err
}

// Instances lists the instances by name.
func (q Queries) Instances(ctx context.Context, overdueAfter time.Duration) ([]model.Instance, error) {
	return collect(ctx, q, func(row pgx.CollectableRow) (i model.Instance, err error) {
		err = row.Scan(&i.Name, &i.StartedAt, &i.SeenAt, &i.Alive, &i.Degraded, &i.DegradedAt, &i.Warnings, &i.ChecksPerSecond)
		return i, err
	},
		`SELECT name, started_at, seen_at, seen_at > now() - $1::interval, degraded, degraded_at, warnings, checks_per_second
		FROM instances ORDER BY name, started_at`, overdueAfter)
}
