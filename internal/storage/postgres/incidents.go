package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// RecordIncident notes that an incident happened, or goes on. It replaces one of the same kind
// from the last minute, so that a long incident takes one row.
func (q Queries) RecordIncident(ctx context.Context, kind model.IncidentKind, at time.Time) error {
	return q.exec(ctx, `
		WITH replaced AS (DELETE FROM incidents WHERE kind = $1 AND at < $2 AND at > $2::timestamptz - interval '1 minute')
		INSERT INTO incidents VALUES ($1, $2) ON CONFLICT DO NOTHING`, kind, at.Truncate(time.Second))
}

// RecordUpgrade notes, at the first start of a release with meters, that an older one has served until
// now. A new database has had no such release, and gets a time before every billing period.
func (q Queries) RecordUpgrade(ctx context.Context, now time.Time) error {
	return q.exec(ctx, `
		INSERT INTO incidents SELECT $1, CASE WHEN EXISTS (SELECT FROM accounts) THEN $2::timestamptz ELSE 'epoch' END
		WHERE NOT EXISTS (SELECT FROM incidents WHERE kind = $1) ON CONFLICT DO NOTHING`, model.OlderRelease, now.Truncate(time.Second))
}

// Incidents returns the incidents since a time.
func (q Queries) Incidents(ctx context.Context, since time.Time) (model.Incidents, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Incident], "SELECT kind, at FROM incidents WHERE at >= $1", since)
}
