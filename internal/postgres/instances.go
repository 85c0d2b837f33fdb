package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Instance is a process that has sent heartbeats. Postgres's clock times them.
type Instance struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"started_at"`
	SeenAt    time.Time `json:"seen_at"`
	Alive     bool      `json:"alive" doc:"Its heartbeat is not overdue"`
	// Degraded counts since it started.
	Degraded   int64      `json:"degraded" doc:"The checks that it has decided without Redis"`
	DegradedAt *time.Time `json:"degraded_at,omitempty" doc:"When it last did"`
}

// Beat says that an instance lives, and forgets those silent for an hour. It
// returns how many are alive, and the instance's place among them, from 0.
func (q Queries) Beat(ctx context.Context, id, name string, degraded int64, overdueAfter time.Duration) (rank, size int, err error) {
	err = q.conn.QueryRow(ctx, `
		WITH forgotten AS (
			DELETE FROM instances WHERE id IN (
				SELECT id FROM instances WHERE seen_at < now() - interval '1 hour' AND id <> $1 FOR UPDATE SKIP LOCKED)
		), beat AS (
			INSERT INTO instances AS i VALUES ($1, $2) ON CONFLICT (id) DO UPDATE
			SET seen_at = now(), degraded = $3, degraded_at = CASE WHEN $3 > i.degraded THEN now() ELSE i.degraded_at END
		)
		SELECT count(*) FILTER (WHERE id < $1), count(*) + 1 FROM instances WHERE id <> $1 AND seen_at > now() - $4::interval`,
		id, name, degraded, overdueAfter).Scan(&rank, &size)
	return rank, size, err
}

// Leave forgets an instance that stops in good order.
func (q Queries) Leave(ctx context.Context, id string) error {
	_, err := q.conn.Exec(ctx, "DELETE FROM instances WHERE id = $1", id)
	return err
}

// Instances lists the instances by name.
func (q Queries) Instances(ctx context.Context, overdueAfter time.Duration) ([]Instance, error) {
	return collect(ctx, q, pgx.RowToStructByPos[Instance],
		"SELECT name, started_at, seen_at, seen_at > now() - $1::interval, degraded, degraded_at FROM instances ORDER BY name, started_at", overdueAfter)
}
