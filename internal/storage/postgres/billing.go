package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

// BilledPeriods returns the billing periods that overlap the given period, by account id.
func (q Queries) BilledPeriods(ctx context.Context, within model.Period) (map[int64][]model.BilledPeriod, error) {
	var (
		periods   = map[int64][]model.BilledPeriod{}
		accountID int64
		p         model.BilledPeriod
	)
	rows, _ := q.conn.Query(ctx, `
		SELECT account_id, starts_at, ends_at, allowed, refused, cost, coalesce(time_zone, '') FROM billing_totals
		WHERE ends_at > $1 AND starts_at < $2`, within.Start, within.End) // ForEachRow reports the error
	_, err := pgx.ForEachRow(rows, []any{&accountID, &p.Start, &p.End, &p.Allowed, &p.Refused, &p.Cost, &p.TimeZone}, func() error {
		periods[accountID] = append(periods[accountID], p)
		return nil
	})
	return periods, err
}

// CountedQuotas returns the monthly quotas whose period ends in the given period, by account id and in the
// order of their last use. Keys' budgets are left out.
func (q Queries) CountedQuotas(ctx context.Context, within model.Period) (map[int64][]model.CountedQuota, error) {
	var (
		quotas    = map[int64][]model.CountedQuota{}
		accountID int64
		c         model.CountedQuota
	)
	rows, _ := q.conn.Query(ctx, `
		SELECT account_id, ends_at, rule, per, (array_agg(rule_limit ORDER BY seen_at DESC))[1], sum(charged - refunded)::bigint,
			(array_agg(shadow ORDER BY seen_at DESC))[1]
		FROM quota_checkpoints WHERE ends_at > $1 AND ends_at <= $2 AND period = 'month' AND rule <> $3
		GROUP BY 1, 2, 3, 4 ORDER BY max(seen_at)`, within.Start, within.End, model.BudgetRule) // ForEachRow reports the error
	_, err := pgx.ForEachRow(rows, []any{&accountID, &c.End, &c.Rule, &c.Per, &c.Limit, &c.Used, &c.Shadow}, func() error {
		quotas[accountID] = append(quotas[accountID], c)
		return nil
	})
	return quotas, err
}

// recordFormerZones stores the current time zone on the billing periods of accounts that are about
// to change it. Otherwise the new zone could move a period's start into another month.
func (tx *Tx) recordFormerZones(ctx context.Context, accounts []model.Account) error {
	moving, err := collect(ctx, tx.Queries, pgx.RowTo[int64], `
		SELECT id FROM unnest($1::bigint[], $2::text[]) changed (id, time_zone) JOIN accounts stored USING (id)
		WHERE stored.time_zone <> changed.time_zone`,
		column(accounts, func(a *model.Account) int64 { return a.ID }),
		column(accounts, func(a *model.Account) string { return a.TimeZone }))
	if err != nil || len(moving) == 0 {
		return err
	}
	if err := tx.lockUsage(ctx); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE billing_totals t SET time_zone = a.time_zone FROM accounts a
		WHERE a.id = ANY($1) AND t.account_id = a.id AND t.time_zone IS NULL`, moving)
}

// FormerPeriodEnd finds an account's unfinished months that do not end at calendarEnd, among its billing
// periods and its quotas with usage. It returns the latest end, or the zero time if there is none.
func (q Queries) FormerPeriodEnd(ctx context.Context, accountID int64, now, calendarEnd time.Time) (end time.Time, _ error) {
	err := q.conn.QueryRow(ctx, `
		SELECT max(ends_at) FROM (
			SELECT ends_at FROM billing_totals WHERE account_id = $1 AND starts_at <= $2
			UNION ALL SELECT ends_at FROM quota_checkpoints WHERE account_id = $1 AND period = 'month' AND charged > refunded
		) months WHERE ends_at > $2 AND ends_at <> $3`, accountID, now, calendarEnd).Scan((*zeronull.Timestamptz)(&end))
	return end.UTC(), err
}
