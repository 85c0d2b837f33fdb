package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// SmallestQuota is the smallest quota that a plan has for a day or for a month.
type SmallestQuota struct {
	Plan  string
	Daily bool
	Limit int64
}

// HeaviestSpenders returns the accounts whose recorded usage is the largest share of their plan's quotas,
// and the most recently refused accounts. They are candidates: only live counters give the exact usage.
func (q Queries) HeaviestSpenders(ctx context.Context, quotas []SmallestQuota, now time.Time, count int) ([]int64, error) {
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
		column(quotas, func(p *SmallestQuota) string { return foldName(p.Plan) }),
		column(quotas, func(p *SmallestQuota) bool { return p.Daily }),
		column(quotas, func(p *SmallestQuota) int64 { return p.Limit }),
		now, count)
}

// PlanQuota is one of a plan's quotas.
type PlanQuota struct {
	Plan string
	model.Rule
}

// selectQuotas turns [quotaArgs] into a table. The size of a quota without a cap is its included amount.
const selectQuotas = `SELECT * FROM unnest(@plans::text[], @rules::text[], @periods::text[], @sizes::bigint[], @uncapped::boolean[],
	@labels::text[], @counts::text[]) q (plan_id, rule, period, size, uncapped, label, counts)`

func quotaArgs(quotas []PlanQuota, now time.Time, perAccount, count int) pgx.NamedArgs {
	return pgx.NamedArgs{
		"plans":    column(quotas, func(q *PlanQuota) string { return foldName(q.Plan) }),
		"rules":    column(quotas, func(q *PlanQuota) string { return foldName(q.Name) }),
		"periods":  column(quotas, func(q *PlanQuota) string { return string(q.Window) }),
		"sizes":    column(quotas, (*PlanQuota).Allowance),
		"uncapped": column(quotas, (*PlanQuota).IsUncapped),
		"labels":   column(quotas, func(q *PlanQuota) string { return q.By }),
		"counts":   column(quotas, func(q *PlanQuota) string { return q.Counts }),
		"now":      now, "per_account": perAccount, "count": count,
	}
}

// QuotaCandidate is a counter that may be near its limit: only the live counter gives the exact usage.
// Its label is zero unless the quota counts by one.
type QuotaCandidate struct {
	AccountID, KeyID int64
	model.Label
}

// selectFullest ends a query that defines a table named shares. Stored usage lags behind the live counters, so any
// counter at half of its limit is a candidate.
const selectFullest = `
	SELECT account_id, key_id, coalesce(name, ''), coalesce(value, '') FROM (
		SELECT account_id, key_id, name, value, max(share) AS share,
			row_number() OVER (PARTITION BY account_id ORDER BY max(share) DESC, key_id, value) AS place
		FROM shares WHERE share >= 0.5 GROUP BY 1, 2, 3, 4
	) ranked WHERE place <= @per_account ORDER BY share DESC, account_id, key_id, value LIMIT @count`

// FullestKeys returns the counters of active keys whose checkpoints are the largest share of one of
// the quotas or of a budget, at most perAccount for each account.
func (q Queries) FullestKeys(ctx context.Context, quotas []PlanQuota, now time.Time, perAccount, count int) ([]QuotaCandidate, error) {
	args := quotaArgs(quotas, now, perAccount, count)
	args["budget"], args["spend_budget"] = model.BudgetRule, model.SpendBudgetRule
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCandidate], `
		WITH quota AS (`+selectQuotas+`), shares AS (
			-- A checkpoint's own limit includes the overrides, but may be out of date.
			SELECT c.account_id, c.key_id, `+checkpointLabel+` AS name, `+checkpointValue+` AS value, (c.charged - c.refunded)::float8 / nullif(CASE
				WHEN c.rule = @budget THEN k.budget
				WHEN c.rule = @spend_budget THEN k.spend_budget
				WHEN quota.label <> '' THEN c.rule_limit
				WHEN quota.size IS NOT NULL AND a.overrides <> 'null' THEN least(c.rule_limit, quota.size)
				ELSE quota.size END, 0) AS share
			FROM quota_checkpoints c JOIN keys k ON k.id = c.key_id JOIN accounts a ON a.id = c.account_id
			LEFT JOIN quota ON (quota.plan_id, quota.rule, quota.period) = (a.plan_id, `+checkpointRule+`, c.period)
			WHERE c.ends_at > @now AND c.key_id <> 0 AND k.revoked_at IS NULL AND (k.expires_at > @now) IS NOT FALSE
		)`+selectFullest, args)
}

// FullestAccounts is like [Queries.FullestKeys] for quotas per account. A label's value has a checkpoint
// only if the configuration names it, so the others are found in history.
func (q Queries) FullestAccounts(ctx context.Context, quotas []PlanQuota, now time.Time, perAccount, count int) ([]QuotaCandidate, error) {
	args := quotaArgs(quotas, now, perAccount, count)
	args["grain"], args["no_cap"] = Days.seconds(), model.NoCap
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCandidate], `
		WITH quota AS (`+selectQuotas+`), saved AS (
			-- A quota without a cap refuses nothing, so it ranks last however far it is exceeded.
			SELECT c.account_id, c.key_id, `+checkpointLabel+` AS name, `+checkpointValue+` AS value, quota.rule,
				CASE WHEN quota.uncapped AND c.rule_limit = @no_cap
					THEN least((c.charged - c.refunded)::float8 / greatest(quota.size, 1), 0.8)
				ELSE (c.charged - c.refunded)::float8 / nullif(c.rule_limit, 0) END AS share
			FROM quota_checkpoints c JOIN accounts a ON a.id = c.account_id
			JOIN quota ON (quota.plan_id, quota.rule, quota.period) = (a.plan_id, `+checkpointRule+`, c.period)
			WHERE c.ends_at > @now AND c.key_id = 0
		), recorded AS (
			SELECT account_id, 'month' AS period, name, value, l.unit, l.allowed, l.amount
			FROM billing_labels l JOIN billing_totals USING (account_id, starts_at) WHERE ends_at > @now AND name = ANY(@labels)
			UNION ALL SELECT account_id, 'day', name, value, unit, sum(requests), sum(amount) FROM usage_labels_with_recent
			WHERE grain = @grain AND start >= date_bin('1 day', @now, 'epoch') AND account_id <> 0 AND rule = ''
				AND name IN (SELECT label FROM quota WHERE period = 'day')
			GROUP BY 1, 3, 4, 5
		), shares AS (
			SELECT account_id, key_id, name, value, share FROM saved
			UNION ALL SELECT r.account_id, 0, r.name, r.value, CASE quota.counts WHEN 'requests' THEN r.allowed ELSE r.amount END::float8 / nullif(quota.size, 0)
			FROM recorded r JOIN accounts a ON a.id = r.account_id
			JOIN quota ON (quota.plan_id, quota.period, quota.label) = (a.plan_id, r.period, r.name)
				AND r.unit = CASE WHEN quota.counts IN ('requests', 'cost') THEN '' ELSE quota.counts END
			WHERE NOT EXISTS (SELECT FROM saved s WHERE (s.account_id, s.rule, s.value) = (r.account_id, quota.rule, r.value))
		)`+selectFullest, args)
}

// SoonestToRunOut returns, for each account, the counter that reaches its limit first at its average rate so far.
// It leaves out the counters that are under 80% and last until their period ends. Rates count only after a fiftieth of the period.
func (q Queries) SoonestToRunOut(ctx context.Context, now time.Time, count int) ([]QuotaCandidate, error) {
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCandidate], `
		WITH counters AS (
			SELECT account_id, key_id, rule, (charged - refunded)::float8 / rule_limit AS share,
				date_part('epoch', ends_at - $1) AS seconds_left,
				date_part('epoch', $1 - (ends_at - CASE period WHEN 'day' THEN interval '1 day' ELSE interval '1 month' END)) AS seconds_past
			FROM quota_checkpoints WHERE ends_at > $1 AND rule <> $2 AND NOT shadow AND rule_limit > 0 AND charged > refunded
		), soonest AS (
			SELECT DISTINCT ON (account_id) account_id, key_id, rule, lasts FROM counters, LATERAL (SELECT seconds_past * (1 - share) / share) l (lasts)
			WHERE share >= 0.8 OR (lasts < seconds_left AND seconds_past * 49 >= seconds_left) ORDER BY account_id, lasts, key_id, rule
		)
		SELECT account_id, key_id, coalesce(`+checkpointLabel+`, ''), coalesce(`+checkpointValue+`, '')
		FROM soonest c ORDER BY lasts, account_id LIMIT $3`, now, model.BalanceRule, count)
}

// LowestBalances returns the ids of the plans' accounts whose stored balance is lowest relative to its low-balance
// threshold, the lowest first. It skips the accounts that have had neither requests nor credits since activeSince.
func (q Queries) LowestBalances(ctx context.Context, plans []model.PlanVersion, activeSince time.Time, count int) ([]int64, error) {
	// Stored balances lag behind Redis, so any balance below twice its threshold is a candidate.
	return collect(ctx, q, pgx.RowTo[int64], `
		WITH stored AS (
			SELECT a.id, coalesce(b.granted, 0) - coalesce(c.charged - c.refunded, 0) AS balance,
				greatest(coalesce(a.low_balance, b.latest_credit / $3), 1)::float8 AS low
			FROM accounts a LEFT JOIN balances b ON b.account_id = a.id
			LEFT JOIN quota_checkpoints c ON (c.account_id, c.key_id, c.rule) = (a.id, 0, $2)
			WHERE a.plan_id = ANY($1) AND NOT a.suspended
		)
		SELECT id FROM stored s WHERE balance < 2 * low AND (
			EXISTS (SELECT FROM credits WHERE account_id = s.id AND created_at >= $4)
			OR EXISTS (SELECT FROM usage_days WHERE account_id = s.id AND start >= date_bin('1 day', $4, 'epoch'))
		) ORDER BY balance / low, id LIMIT $5`,
		column(plans, func(p *model.PlanVersion) string { return foldName(p.Name) }), model.BalanceRule, model.LowBalanceDivisor, activeSince, count)
}

// RecentlyRefusedKeys returns the ids of an account's most recently refused keys. It reads a
// bounded number of rows.
func (q Queries) RecentlyRefusedKeys(ctx context.Context, accountID int64, count int) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], `
		SELECT key_id FROM (SELECT key_id, at FROM refusals WHERE account_id = $1 AND key_id <> 0 ORDER BY at DESC LIMIT $2) latest
		GROUP BY 1 ORDER BY max(at) DESC, 1 LIMIT $3`, accountID, count*refusalsPerKey, count)
}

// HeaviestKeys returns the ids of an account's active keys that may be at a limit. It takes up to count keys
// from each of three groups: those whose checkpoints are nearest to one of the quotas or to a budget,
// those with a budget of 0, and the busiest in a span. Its cost grows with the number of the account's keys.
func (q Queries) HeaviestKeys(ctx context.Context, accountID int64, quotas []model.Rule, busy Span, now time.Time, count int) ([]int64, error) {
	args := busy.args(model.Scope{AccountID: accountID})
	args["now"], args["count"], args["budget"], args["spend_budget"] = now, count, model.BudgetRule, model.SpendBudgetRule
	args["rules"] = column(quotas, func(r *model.Rule) string { return model.Fold(r.Name) })
	args["limits"] = column(quotas, func(r *model.Rule) int64 { return r.Limit })
	return collect(ctx, q, pgx.RowTo[int64], `
		WITH active AS NOT MATERIALIZED (
			SELECT id AS key_id, budget, spend_budget FROM keys
			WHERE account_id = @account AND revoked_at IS NULL AND (expires_at > @now) IS NOT FALSE
		)
		(SELECT key_id FROM (
			SELECT key_id, charged - refunded AS used, CASE
				WHEN c.rule = @budget THEN budget
				WHEN c.rule = @spend_budget THEN spend_budget
				WHEN c.rule <> quota.rule THEN rule_limit -- Each value of a label may have a limit of its own.
				ELSE quota.size END AS size
			FROM quota_checkpoints c JOIN active USING (key_id)
			LEFT JOIN unnest(@rules::text[], @limits::bigint[]) AS quota (rule, size) ON quota.rule = `+checkpointRule+`
			WHERE account_id = @account AND ends_at > @now
		) counters WHERE size IS NOT NULL ORDER BY used::float8 / greatest(size, 1) DESC, key_id LIMIT @count)
		UNION (SELECT key_id FROM active WHERE 0 IN (budget, spend_budget) ORDER BY key_id LIMIT @count)
		UNION (SELECT key_id FROM (SELECT key_id, sum(greatest(cost, requests)) AS spent`+busy.rows()+`AND rule = '' GROUP BY 1) u
			JOIN active USING (key_id) ORDER BY spent DESC, key_id LIMIT @count)`, args)
}
