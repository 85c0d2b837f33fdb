package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// RecentlyRefusedKeys returns the ids of an account's most recently refused keys. It reads a
// bounded number of rows.
func (q Queries) RecentlyRefusedKeys(ctx context.Context, accountID int64, count int) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], `
		SELECT key_id FROM (SELECT key_id, at FROM refusals WHERE account_id = $1 AND key_id <> 0 ORDER BY at DESC LIMIT $2) latest
		GROUP BY 1 ORDER BY max(at) DESC, 1 LIMIT $3`, accountID, count*refusalsPerKey, count)
}

// HeaviestKeys returns the ids of an account's active keys that may be at a limit. It takes up to count keys
// from each of three groups: those whose checkpoints are nearest to one of the quotas or to their budget,
// those whose budget is 0, and the busiest in a span. Its cost grows with the number of the account's keys.
func (q Queries) HeaviestKeys(ctx context.Context, accountID int64, quotas []model.Rule, busy Span, now time.Time, count int) ([]int64, error) {
	args := busy.args(model.Scope{AccountID: accountID})
	args["now"], args["count"], args["budget"] = now, count, model.BudgetRule
	args["rules"] = column(quotas, func(r *model.Rule) string { return model.Fold(r.Name) })
	args["limits"] = column(quotas, func(r *model.Rule) int64 { return r.Limit })
	return collect(ctx, q, pgx.RowTo[int64], `
		WITH active AS NOT MATERIALIZED (
			SELECT id AS key_id, budget FROM keys WHERE account_id = @account AND revoked_at IS NULL AND (expires_at > @now) IS NOT FALSE
		)
		(SELECT key_id FROM quota_checkpoints JOIN active USING (key_id)
			LEFT JOIN unnest(@rules::text[], @limits::bigint[]) AS quota (rule, size) USING (rule)
			WHERE account_id = @account AND ends_at > @now AND (size IS NOT NULL OR (rule = @budget AND budget IS NOT NULL))
			ORDER BY (charged - refunded)::float8 / greatest(coalesce(size, budget), 1) DESC, key_id LIMIT @count)
		UNION (SELECT key_id FROM active WHERE budget = 0 ORDER BY key_id LIMIT @count)
		UNION (SELECT key_id FROM (SELECT key_id, sum(greatest(cost, requests)) AS spent`+busy.rows()+`AND rule = '' GROUP BY 1) u
			JOIN active USING (key_id) ORDER BY spent DESC, key_id LIMIT @count)`, args)
}
