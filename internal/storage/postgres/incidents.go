package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// RecordIncident records that an incident has happened or continues. It replaces a record of the same kind from the
// last minute, so that a long incident takes one row.
func (q Queries) RecordIncident(ctx context.Context, kind model.IncidentKind, at time.Time) error {
	return q.exec(ctx, `
		WITH replaced AS (DELETE FROM incidents WHERE kind = $1 AND at < $2 AND at > $2::timestamptz - interval '1 minute')
		INSERT INTO incidents VALUES ($1, $2) ON CONFLICT DO NOTHING`, kind, at.Truncate(time.Second))
}

// RecordUpgrade records that a release without meters has served until now. It has an effect only at the first start. A
// new database had no such release, so it gets a time before every billing period.
func (q Queries) RecordUpgrade(ctx context.Context, now time.Time) error {
	return q.exec(ctx, `
		INSERT INTO incidents SELECT $1, CASE WHEN EXISTS (SELECT FROM accounts) THEN $2::timestamptz ELSE 'epoch' END
		WHERE NOT EXISTS (SELECT FROM incidents WHERE kind = $1) ON CONFLICT DO NOTHING`, model.OlderRelease, now.Truncate(time.Second))
}

// Incidents returns the incidents since a time.
func (q Queries) Incidents(ctx context.Context, since time.Time) (model.Incidents, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Incident], "SELECT kind, at FROM incidents WHERE at >= $1", since)
}
