package postgres

import (
	"context"
	"time"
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
			unnest('{1 minute, 1 hour}'::interval[]) AS grain
		GROUP BY 1, 2, 3, 5, 6
		ON CONFLICT (account_id, grain, start, plan_id, rule) DO UPDATE SET requests = s.requests + excluded.requests`,
		column(rows, func(r *UsageRow) int64 { return r.AccountID }),
		column(rows, func(r *UsageRow) time.Time { return r.Minute }),
		column(rows, func(r *UsageRow) int64 { return r.Requests }),
		column(rows, func(r *UsageRow) string { return r.Plan }),
		column(rows, func(r *UsageRow) string { return r.Rule }))
	return err
}
