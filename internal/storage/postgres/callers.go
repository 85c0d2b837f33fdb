package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// maxCallersPerScope is how many addresses or users a scope may have on a day before they are pruned. Pruning keeps at
// most half as many, so it is rarely needed.
const maxCallersPerScope = 6 * model.TopCallers

// CallerRow sums the decisions for one address or user, in one scope and day.
type CallerRow struct {
	model.Scope
	Day  model.Period
	Kind model.Dimension
	Name string
	model.Tally
}

// AddCallers adds rows. Where a scope then has too many, it keeps the busiest and the most refused. It
// also keeps the busiest of those just added, or a caller who arrives late could never catch up.
func (tx UsageTx) AddCallers(ctx context.Context, all []CallerRow) error {
	return InChunks(all, func(rows []CallerRow) error {
		scopes := []any{
			column(rows, func(r *CallerRow) int64 { return r.AccountID }),
			column(rows, func(r *CallerRow) int64 { return r.KeyID }),
			column(rows, func(r *CallerRow) string { return r.Plan }),
			column(rows, func(r *CallerRow) time.Time { return r.Day.Start }),
			column(rows, func(r *CallerRow) string { return string(r.Kind) }),
		}
		err := tx.exec(ctx, `
			INSERT INTO usage_callers AS c
			SELECT account_id, key_id, plan_id, day, kind, name, max(day_end), sum(allowed), sum(refused), `+capped("sum(cost)")+`
			FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::text[],
				$6::text[], $7::timestamptz[], $8::bigint[], $9::bigint[], $10::bigint[])
				AS b (account_id, key_id, plan_id, day, kind, name, day_end, allowed, refused, cost)
			GROUP BY 1, 2, 3, 4, 5, 6
			ON CONFLICT (account_id, plan_id, day, kind, key_id, name) DO UPDATE
			SET allowed = c.allowed + excluded.allowed, refused = c.refused + excluded.refused,
				cost = `+capped("c.cost + excluded.cost")+`, seen_at = now()`,
			append(scopes,
				column(rows, func(r *CallerRow) string { return sanitizeText(r.Name) }),
				column(rows, func(r *CallerRow) time.Time { return r.Day.End }),
				column(rows, func(r *CallerRow) int64 { return r.Allowed }),
				column(rows, func(r *CallerRow) int64 { return r.Refused }),
				column(rows, func(r *CallerRow) int64 { return r.Cost }))...)
		if err != nil {
			return err
		}
		return tx.exec(ctx, pruneCallers, append(scopes, maxCallersPerScope, model.TopCallers)...)
	})
}

const (
	inCallersScope = "(c.account_id, c.plan_id, c.day, c.kind, c.key_id) = (s.account_id, s.plan_id, s.day, s.kind, s.key_id)"
	pruneCallers   = `
		WITH crowded AS MATERIALIZED (
			SELECT * FROM (
				SELECT DISTINCT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::text[]) AS b (account_id, key_id, plan_id, day, kind)
			) s WHERE (SELECT count(*) FROM usage_callers c WHERE ` + inCallersScope + `) > $6
		)
		DELETE FROM usage_callers WHERE ctid = ANY(ARRAY(
			SELECT row_id FROM crowded s, LATERAL (
				SELECT ctid AS row_id, least(
					row_number() OVER (ORDER BY allowed + refused DESC),
					row_number() OVER (ORDER BY refused DESC, allowed DESC),
					row_number() OVER (ORDER BY seen_at DESC, allowed + refused DESC)) AS place
				FROM usage_callers c WHERE ` + inCallersScope + `
			) ranked WHERE place > $7))`
)

// TopCallers returns a scope's busiest and most refused addresses or users, on the days that overlap a period. For the
// whole installation, a user's name is prefixed with the name of its account. No day is longer than 26 hours, which
// bounds the index scan.
func (q Queries) TopCallers(ctx context.Context, scope model.Scope, kind model.Dimension, period model.Period) ([]model.Group, error) {
	args := Span{Period: period}.args(scope)
	args["kind"], args["count"] = kind, model.TopCallers
	condition, owner := inScope, "0"
	if scope == (model.Scope{}) {
		condition = "true"
		if kind == model.ByUser {
			owner = "account_id"
		}
	}
	return collect(ctx, q, pgx.RowToStructByNameLax[model.Group], `
		WITH callers AS (
			SELECT `+owner+`::bigint AS owner, name, sum(allowed)::bigint AS allowed, sum(refused)::bigint AS refused,
				`+costTotal("sum(cost)")+` AS cost
			FROM usage_callers WHERE `+condition+` AND kind = @kind
				AND day < @to AND day > @from::timestamptz - interval '26 hours' AND day_end > @from
			GROUP BY 1, 2 HAVING sum(allowed + refused) > 0
		)
		SELECT coalesce(a.name || '/', '') || top.name AS name, allowed, refused, cost FROM (
			(SELECT * FROM callers ORDER BY allowed + refused DESC, name LIMIT @count)
			UNION (SELECT * FROM callers WHERE refused > 0 ORDER BY refused DESC, name LIMIT @count)
		) top LEFT JOIN accounts a ON a.id = owner`, args)
}
