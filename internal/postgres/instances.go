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
}

// Beat says that an instance lives, and forgets those silent for an hour.
func (q Queries) Beat(ctx context.Context, id, name string) error {
	_, err := q.conn.Exec(ctx, `
		WITH forgotten AS (DELETE FROM instances WHERE seen_at < now() - interval '1 hour' AND id <> $1)
		INSERT INTO instances VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = now()`, id, name)
	return err
}

// Leave forgets an instance that stops in good order.
func (q Queries) Leave(ctx context.Context, id string) error {
	_, err := q.conn.Exec(ctx, "DELETE FROM instances WHERE id = $1", id)
	return err
}

// Instances lists the instances by name.
func (q Queries) Instances(ctx context.Context, overdueAfter time.Duration) ([]Instance, error) {
	return collect(ctx, q, pgx.RowToStructByPos[Instance],
		"SELECT name, started_at, seen_at, seen_at > now() - $1::interval FROM instances ORDER BY name, started_at", overdueAfter)
}
