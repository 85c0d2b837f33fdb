package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// TopKeys returns the keys with the most allowed checks on a UTC day, and
// those with the most 429s. It reads all of that day's rows.
func (q Queries) TopKeys(ctx context.Context, day model.Period, count int) ([]model.Scope, error) {
	return collect(ctx, q, pgx.RowToStructByNameLax[model.Scope], `
		WITH keys AS (
			SELECT account_id, key_id, sum(requests) FILTER (WHERE rule = '') AS allowed, sum(requests) FILTER (WHERE rule <> '') AS refused
			FROM usage_days WHERE start >= $1 AND start < $2 AND key_id <> 0 GROUP BY 1, 2
		)
		(SELECT account_id, key_id FROM keys WHERE allowed > 0 ORDER BY allowed DESC, key_id LIMIT $3)
		UNION (SELECT account_id, key_id FROM keys WHERE refused > 0 ORDER BY refused DESC, key_id LIMIT $3)
		ORDER BY key_id`, day.Start, day.End, count)
}

// PlanQuota is the smallest quota that a plan has for a day or for a month.
type PlanQuota struct {
	Plan  string
	Daily bool
	Limit int64
}

// HeaviestSpenders returns the accounts whose recorded usage is the largest share of their plan's quotas,
// and the most recently refused accounts. They are candidates: only live counters give the exact usage.
func (q Queries) HeaviestSpenders(ctx context.Context, quotas []PlanQuota, now time.Time, count int) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], `
		WITH quota AS (SELECT * FROM unnest($1::text[], $2::boolean[], $3::bigint[]) q (plan_id, daily, size)),
		spent AS (
			SELECT account_id, false AS daily, greatest(cost, allowed)::float8 AS amount FROM billing_totals WHERE ends_at > $4
			UNION ALL SELECT account_id, true, sum(greatest(cost, requests)::float8) FROM usage_days
			WHERE start >= date_bin('1 day', $4, 'epoch') AND rule = '' AND true = ANY($2) GROUP BY 1
		)
		(SELECT s.account_id FROM spent s JOIN accounts a ON a.id = s.account_id JOIN quota USING (plan_id, daily)
			ORDER BY s.amount / greatest(quota.size, 1) DESC LIMIT $5)
		UNION (SELECT account_id FROM refusals WHERE account_id > 0 ORDER BY id DESC LIMIT $5)`,
		column(quotas, func(p *PlanQuota) string { return foldName(p.Plan) }),
		column(quotas, func(p *PlanQuota) bool { return p.Daily }),
		column(quotas, func(p *PlanQuota) int64 { return p.Limit }),
		now, count)
}

// KeyQuota is a quota that a plan counts for each key.
type KeyQuota struct {
	Plan, Rule, Period string
	Limit              int64
}

// FullestKeys returns the active keys whose checkpoints are the largest share of one of the quotas
// or of their budget, at most perAccount for each account. They are candidates: only live counters
// give the exact usage.
func (q Queries) FullestKeys(ctx context.Context, quotas []KeyQuota, now time.Time, perAccount, count int) ([]model.Scope, error) {
	return collect(ctx, q, pgx.RowToStructByNameLax[model.Scope], `
		WITH quota AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[]) q (plan_id, rule, period, size)),
		shares AS (
			-- A checkpoint's own limit includes the overrides, but may be out of date.
			SELECT c.account_id, c.key_id, (c.charged - c.refunded)::float8 / nullif(CASE
				WHEN c.rule = $5 THEN k.budget
				WHEN quota.size IS NOT NULL AND a.overrides <> 'null' THEN least(c.rule_limit, quota.size)
				ELSE quota.size END, 0) AS share
			FROM quota_checkpoints c JOIN keys k ON k.id = c.key_id JOIN accounts a ON a.id = c.account_id
			LEFT JOIN quota ON (quota.plan_id, quota.rule, quota.period) = (a.plan_id, c.rule, c.period)
			WHERE c.ends_at > $6 AND c.key_id <> 0 AND k.revoked_at IS NULL AND (k.expires_at > $6) IS NOT FALSE
		), ranked AS (
			-- Checkpoints lag behind the counters, so a key at half of its limit is a candidate.
			SELECT account_id, key_id, max(share) AS share, row_number() OVER (PARTITION BY account_id ORDER BY max(share) DESC, key_id) AS place
			FROM shares WHERE share >= 0.5 GROUP BY 1, 2
		)
		SELECT account_id, key_id FROM ranked WHERE place <= $7 ORDER BY share DESC, key_id LIMIT $8`,
		column(quotas, func(k *KeyQuota) string { return foldName(k.Plan) }),
		column(quotas, func(k *KeyQuota) string { return foldName(k.Rule) }),
		column(quotas, func(k *KeyQuota) string { return k.Period }),
		column(quotas, func(k *KeyQuota) int64 { return k.Limit }),
		model.BudgetRule, now, perAccount, count)
}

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

// SetupProgress reports whether any plan, account, key and usage exists.
func (q Queries) SetupProgress(ctx context.Context) (p model.SetupProgress, err error) {
	err = q.conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM plans), EXISTS (SELECT FROM accounts),
		EXISTS (SELECT FROM keys), EXISTS (SELECT FROM usage_days)`).Scan(&p.HasPlan, &p.HasAccount, &p.HasKey, &p.HasUsage)
	return p, err
}
