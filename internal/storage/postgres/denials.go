package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const maxListedDenials = 10

// DenialRow is a denial of a key, or of an account's check without one.
type DenialRow struct {
	Scope  model.Scope
	Denial model.Denial
}

// AddDenials keeps the latest denial of each scope and cause.
func (tx UsageTx) AddDenials(ctx context.Context, all []DenialRow) error {
	return InChunks(all, func(rows []DenialRow) error {
		return tx.exec(ctx, `
			INSERT INTO denials AS d
			SELECT DISTINCT ON (1, 2, 3) * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::timestamptz[])
			ORDER BY 1, 2, 3, 6 DESC
			ON CONFLICT (account_id, key_id, cause) DO UPDATE SET value = excluded.value, at = excluded.at WHERE excluded.at >= d.at`,
			column(rows, func(r *DenialRow) int64 { return r.Scope.AccountID }),
			column(rows, func(r *DenialRow) int64 { return r.Scope.KeyID }),
			column(rows, func(r *DenialRow) string { return r.Denial.Cause }),
			column(rows, func(r *DenialRow) string { return r.Denial.Reason }),
			column(rows, func(r *DenialRow) string { return sanitizeText(r.Denial.Value) }),
			column(rows, func(r *DenialRow) time.Time { return r.Denial.At }))
	})
}

// LatestDenials returns the latest denials of a key or an account, newest first.
func (q Queries) LatestDenials(ctx context.Context, scope model.Scope) ([]model.Denial, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Denial], `
		SELECT d.at, coalesce(k.name, ''), d.reason, d.cause, d.value FROM denials d LEFT JOIN keys k ON k.id = d.key_id
		WHERE d.account_id = $1 AND $2::bigint IN (d.key_id, 0) ORDER BY d.at DESC, d.key_id, d.cause LIMIT $3`,
		scope.AccountID, scope.KeyID, maxListedDenials)
}
