package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// LabelQuery asks for the values that an account or a key has used.
type LabelQuery struct {
	Scope      model.Scope
	Names      []string
	Since, Now time.Time
	// ByKey lists a value once for each key that has used it.
	ByKey bool
	// Count is the most results for each name.
	Count int
}

// UsedLabel is a value of a label. KeyID is 0 unless the query was by key.
type UsedLabel struct {
	KeyID int64
	model.Label
}

// UsedLabels returns the values whose counters are likely to be the fullest. It alternates between the values whose
// checkpoints are nearest to their limit, and the busiest values of the latest days.
func (q Queries) UsedLabels(ctx context.Context, query LabelQuery) ([]UsedLabel, error) {
	return collect(ctx, q, pgx.RowToStructByPos[UsedLabel], `
		WITH saved AS (
			SELECT CASE WHEN @by_key THEN key_id ELSE 0 END AS key_id, `+checkpointLabel+` AS name, `+checkpointValue+` AS value,
				(charged - refunded)::float8 / greatest(rule_limit, 1) AS share
			FROM quota_checkpoints c
			WHERE account_id = @account AND ends_at > @now AND CASE WHEN @by_key THEN key_id <> 0 ELSE key_id = @key END
		), recorded AS (
			SELECT CASE WHEN @by_key THEN key_id ELSE 0 END AS key_id, name, value, max(start) AS latest, sum(requests) AS requests
			FROM usage_labels_with_recent
			WHERE account_id = @account AND plan_id = '' AND grain = @grain AND start >= @since AND name = ANY(@names)
				AND (@key::bigint = 0 OR key_id = @key) AND unit = '' AND value <> @other
			GROUP BY 1, 2, 3
		), ranked AS (
			SELECT key_id, name, value, row_number() OVER (PARTITION BY name ORDER BY share DESC) AS rank FROM saved WHERE name = ANY(@names)
			UNION ALL SELECT key_id, name, value, row_number() OVER (PARTITION BY name ORDER BY latest DESC, requests DESC, value) FROM recorded
		), merged AS (
			SELECT key_id, name, value, row_number() OVER (PARTITION BY name ORDER BY min(rank), value, key_id) AS rank FROM ranked GROUP BY 1, 2, 3
		)
		SELECT key_id, name, value FROM merged WHERE rank <= @count ORDER BY rank`,
		pgx.NamedArgs{
			"account": query.Scope.AccountID, "key": query.Scope.KeyID, "names": query.Names, "since": query.Since, "now": query.Now,
			"by_key": query.ByKey, "count": query.Count, "grain": Days.seconds(), "other": model.Other,
		})
}
