package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

// BillingPeriods returns, by account id, the billing periods that overlap a period. It adds each
// account's latest final period, and all that follow it.
func (q Queries) BillingPeriods(ctx context.Context, accountIDs []int64, within model.Period) (map[int64]model.RecordedPeriods, error) {
	return collectByAccount[model.RecordedPeriods](ctx, q, func(p *model.BillingPeriod) []any {
		return []any{&p.Start, &p.End, &p.Allowed, &p.Refused, &p.Cost, &p.TimeZone, &p.Units, &p.Metered, &p.Final}
	}, `
		SELECT a.id, t.* FROM unnest($1::bigint[]) AS a (id),
		LATERAL (SELECT max(starts_at) FROM billing_totals WHERE account_id = a.id AND final_line IS NOT NULL) AS latest_final (starts_at),
		LATERAL (
			SELECT starts_at, ends_at, allowed, refused, cost, coalesce(time_zone, ''), units, coalesce(metered, '{}'), final_line
			FROM billing_totals WHERE account_id = a.id
				AND (starts_at >= latest_final.starts_at IS NOT FALSE OR (ends_at > $2 AND starts_at < $3))
			ORDER BY starts_at
		) t`, accountIDs, within.Start, within.End)
}

// AccountPeriod is a billing period of an account.
type AccountPeriod struct {
	AccountID int64
	model.BillingPeriod
}

// SaveBillingPeriods creates or replaces billing periods.
func (tx UsageTx) SaveBillingPeriods(ctx context.Context, all []AccountPeriod) error {
	return InChunks(all, func(periods []AccountPeriod) error {
		return tx.exec(ctx, `
			INSERT INTO billing_totals (account_id, starts_at, ends_at, allowed, refused, cost, units, metered, final_line)
			SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::bigint[], $5::bigint[], $6::bigint[],
				$7::jsonb[], $8::jsonb[], $9::jsonb[])
			ON CONFLICT (account_id, starts_at) DO UPDATE
			SET allowed = excluded.allowed, refused = excluded.refused, cost = excluded.cost,
				units = excluded.units, metered = excluded.metered, final_line = excluded.final_line`,
			column(periods, func(p *AccountPeriod) int64 { return p.AccountID }),
			column(periods, func(p *AccountPeriod) time.Time { return p.Start }),
			column(periods, func(p *AccountPeriod) time.Time { return p.End }),
			column(periods, func(p *AccountPeriod) int64 { return p.Allowed }),
			column(periods, func(p *AccountPeriod) int64 { return p.Refused }),
			column(periods, func(p *AccountPeriod) int64 { return p.Cost }),
			column(periods, func(p *AccountPeriod) model.Units { return p.Units }),
			column(periods, func(p *AccountPeriod) model.MeteredUsage { return p.Metered }),
			column(periods, func(p *AccountPeriod) *model.BillingLine { return p.Final }))
	})
}

// CountedQuotas returns the monthly quotas whose period ends after a time, by account id and in the
// order of their last use. Keys' budgets are left out.
func (q Queries) CountedQuotas(ctx context.Context, accountIDs []int64, after time.Time) (map[int64][]model.CountedQuota, error) {
	return collectByAccount[[]model.CountedQuota](ctx, q, func(c *model.CountedQuota) []any {
		return []any{&c.End, &c.Rule, &c.Per, &c.IsMoney, &c.Limit, &c.Used, &c.Shadow}
	}, `
		SELECT account_id, ends_at, `+checkpointRule+`, `+checkpointPer+`, per LIKE '%`+moneySuffix+`',
			(array_agg(rule_limit ORDER BY seen_at DESC))[1],
			sum(charged - refunded)::bigint, (array_agg(shadow ORDER BY seen_at DESC))[1]
		FROM quota_checkpoints c WHERE account_id = ANY($1) AND ends_at > $2 AND period = 'month' AND rule NOT IN ($3, $4)
		GROUP BY 1, 2, 3, 4, 5 ORDER BY max(seen_at)`, accountIDs, after, model.BudgetRule, model.SpendBudgetRule)
}

// PlanMoves returns the moves after a time, by account id and oldest first.
func (q Queries) PlanMoves(ctx context.Context, accountIDs []int64, after time.Time) (map[int64][]model.PlanMove, error) {
	return collectByAccount[[]model.PlanMove](ctx, q, func(m *model.PlanMove) []any { return []any{&m.At, &m.From} },
		"SELECT account_id, at, from_plan FROM plan_moves WHERE account_id = ANY($1) AND at > $2 ORDER BY id", accountIDs, after)
}

// RecordFormerOverrides saves a copy of the stored overrides of each account whose overrides are about to change.
func (tx *Tx) RecordFormerOverrides(ctx context.Context, accounts []model.Account, now time.Time) error {
	return tx.exec(ctx, `
		INSERT INTO former_overrides (account_id, until, overrides)
		SELECT id, $3, stored.overrides FROM unnest($1::bigint[], $2::jsonb[]) changed (id, overrides) JOIN accounts stored USING (id)
		WHERE stored.overrides IS DISTINCT FROM changed.overrides`,
		column(accounts, func(a *model.Account) int64 { return a.ID }),
		column(accounts, func(a *model.Account) []byte { return marshalList(a.Overrides) }), now)
}

// FormerOverrides returns the overrides that were changed after a time, by account id and oldest first.
func (q Queries) FormerOverrides(ctx context.Context, accountIDs []int64, after time.Time) (map[int64][]model.FormerOverrides, error) {
	return collectByAccount[[]model.FormerOverrides](ctx, q, func(f *model.FormerOverrides) []any { return []any{&f.Until, &f.Overrides} },
		"SELECT account_id, until, overrides FROM former_overrides WHERE account_id = ANY($1) AND until > $2 ORDER BY id", accountIDs, after)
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
