package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// addShadowRefusals adds rows whose Rule is the shadow rule that would have refused.
func (q Queries) addShadowRefusals(ctx context.Context, rows []UsageRow) error {
	if len(rows) == 0 {
		return nil
	}
	_, err := q.conn.Exec(ctx, `
		INSERT INTO shadow_refusals AS s
		SELECT account_id, grain, date_bin(grain, minute, 'epoch'), sum(requests), plan_id, lower(rule)
		FROM unnest($1::bigint[], $2::timestamptz[], $3::bigint[], $4::text[], $5::text[]) AS b (account_id, minute, requests, plan_id, rule),
			unnest('{1 minute, 1 hour, 1 day}'::interval[]) AS grain
		GROUP BY 1, 2, 3, 5, 6
		ON CONFLICT (account_id, grain, start, plan_id, rule) DO UPDATE SET requests = s.requests + excluded.requests`,
		column(rows, func(r *UsageRow) int64 { return r.AccountID }),
		column(rows, func(r *UsageRow) time.Time { return r.Minute }),
		column(rows, func(r *UsageRow) int64 { return r.Requests }),
		column(rows, func(r *UsageRow) string { return r.Plan }),
		column(rows, func(r *UsageRow) string { return r.Rule }))
	return err
}

// ShadowStep is what one shadow rule would have refused an account in one step of a series.
type ShadowStep struct {
	Start       time.Time
	Rule        string // folded
	WouldRefuse int64
}

// ShadowSeries returns the steps of a span in which a plan's shadow rules would
// have refused an account, oldest first.
func (q Queries) ShadowSeries(ctx context.Context, accountID int64, plan string, span Span, step time.Duration) ([]ShadowStep, error) {
	return collect(ctx, q, pgx.RowToStructByPos[ShadowStep], `
		SELECT date_bin($6, start, 'epoch'), rule, sum(requests)::bigint FROM shadow_refusals
		WHERE account_id = $1 AND plan_id = $2 AND grain = $3 AND start >= $4 AND start < $5 GROUP BY 1, 2 ORDER BY 1`,
		accountID, idOf(plan), time.Duration(span.Grain), span.Start, span.End, step)
}

// ShadowedAccount is whom a shadow rule would have refused.
type ShadowedAccount struct {
	Account     string `json:"account,omitempty" doc:"Absent for the plan's subjects without an account"`
	Allowed     int64  `json:"allowed"`
	WouldRefuse int64  `json:"would_refuse" doc:"How many of the allowed checks"`
}

// ShadowRule is what a shadow rule would have refused.
type ShadowRule struct {
	Rule         string            `json:"rule"`
	WouldRefuse  int64             `json:"would_refuse"`
	AccountCount int64             `json:"account_count" doc:"How many accounts it would have refused"`
	Accounts     []ShadowedAccount `json:"accounts" doc:"The first of them, the most refused first"`
}

// ShadowRule sums up what a rule of a plan would have refused in a span, and
// lists up to so many accounts.
func (q Queries) ShadowRule(ctx context.Context, plan, rule string, span Span, listed int) (ShadowRule, error) {
	summary := ShadowRule{Rule: rule}
	accounts, err := collect(ctx, q, func(row pgx.CollectableRow) (a ShadowedAccount, err error) {
		err = row.Scan(&a.Account, &a.Allowed, &a.WouldRefuse, &summary.WouldRefuse, &summary.AccountCount)
		return a, err
	}, `
		SELECT coalesce(a.name, ''), u.allowed, s.refused, s.total, s.accounts FROM (
			SELECT account_id, sum(requests)::bigint AS refused,
				(sum(sum(requests)) OVER ())::bigint AS total, count(nullif(account_id, 0)) OVER () AS accounts
			FROM shadow_refusals WHERE plan_id = $1 AND rule = $2 AND grain = $3 AND start >= $4 AND start < $5
			GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT $6
		) s LEFT JOIN accounts a ON a.id = s.account_id, LATERAL (
			SELECT `+tallyColumns+` FROM `+usageTables[span.Grain]+`
			WHERE account_id = s.account_id AND plan_id = CASE s.account_id WHEN 0 THEN $1 ELSE '' END AND start >= $4 AND start < $5
		) u ORDER BY s.refused DESC, s.account_id`,
		idOf(plan), model.Fold(rule), time.Duration(span.Grain), span.Start, span.End, listed)
	summary.Accounts = accounts
	return summary, err
}
