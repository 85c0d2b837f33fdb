package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// instanceRetention is how long an instance without heartbeats may still be serving, cut off from Postgres.
const instanceRetention = time.Hour

// Heartbeat is the status that an instance reports.
type Heartbeat struct {
	ID, Name string
	// Features lists the features that the instance supports.
	Features []model.Feature
	// Degraded counts the checks that the instance has decided without Redis.
	Degraded int64
	Warnings []model.Warning
	// ChecksPerSecond is the recent rate of allowed and refused checks.
	ChecksPerSecond float64
	SendsMail       bool
}

// Join saves an instance's first heartbeat. It fails if the database uses a feature that the
// instance lacks. After it succeeds, [Tx.UseFeature] rejects the first use of such a feature.
func (db *DB) Join(ctx context.Context, beat Heartbeat, overdueAfter time.Duration) (rank, size int, err error) {
	err = db.ownTransaction(ctx, func(q Queries) error {
		if err := q.exec(ctx, "LOCK TABLE features IN SHARE MODE"); err != nil {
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

// SaveHeartbeat records that an instance is alive, and deletes the instances that have been silent
// for an hour. It returns the instance's zero-based rank among the live instances, and their number.
func (q Queries) SaveHeartbeat(ctx context.Context, beat Heartbeat, overdueAfter time.Duration) (rank, size int, err error) {
	err = q.conn.QueryRow(ctx, `
		WITH forgotten AS (
			DELETE FROM instances WHERE id IN (
				SELECT id FROM instances WHERE seen_at < now() - $7::interval AND id <> $1 FOR UPDATE SKIP LOCKED)
			RETURNING seen_at
		), lost AS (
			INSERT INTO incidents SELECT $9, seen_at FROM forgotten ON CONFLICT DO NOTHING
		), beat AS (
			INSERT INTO instances AS i (id, name, features, warnings, checks_per_second, sends_mail) VALUES ($1, $2, $3, $5, $8, $10)
			ON CONFLICT (id) DO UPDATE
			SET seen_at = now(), warnings = $5, checks_per_second = $8,
				degraded = $4, degraded_at = CASE WHEN $4 > i.degraded THEN now() ELSE i.degraded_at END
		)
		SELECT count(*) FILTER (WHERE id < $1), count(*) + 1 FROM instances WHERE id <> $1 AND seen_at > now() - $6::interval`,
		beat.ID, beat.Name, featureNames(beat.Features), beat.Degraded, beat.Warnings, overdueAfter, instanceRetention, beat.ChecksPerSecond,
		model.InstanceLost, beat.SendsMail,
	).Scan(&rank, &size)
	return rank, size, err
}

// DeleteAllInstances deletes all instances, and reports whether there were any. It is for a private
// database, whose earlier instances have all stopped.
func (q Queries) DeleteAllInstances(ctx context.Context) (found bool, _ error) {
	deleted, err := q.conn.Exec(ctx, "DELETE FROM instances")
	return deleted.RowsAffected() > 0, err
}

// Leave deletes an instance that is shutting down cleanly.
func (q Queries) Leave(ctx context.Context, id string) error {
	return q.exec(ctx, "DELETE FROM instances WHERE id = $1", id)
}

// Instances lists the instances by name.
func (q Queries) Instances(ctx context.Context, overdueAfter time.Duration) ([]model.Instance, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Instance],
		`SELECT name, started_at, seen_at, seen_at > now() - $1::interval, degraded, degraded_at, warnings, checks_per_second
		FROM instances ORDER BY name, started_at`, overdueAfter)
}

// HasOverdueInstance reports whether an instance has stopped its heartbeats without leaving.
func (q Queries) HasOverdueInstance(ctx context.Context, overdueAfter time.Duration) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT EXISTS (SELECT FROM instances WHERE seen_at <= now() - $1::interval)", overdueAfter)
}
