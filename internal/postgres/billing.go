package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// BilledPeriods returns, by account, the billing periods that overlap a stretch.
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

// noteFormerZones marks the billing periods of accounts that are about to change
// their time zone, which could otherwise move a period's start into another month.
func (tx *Tx) noteFormerZones(ctx context.Context, accounts []model.Account) error {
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
	_, err = tx.conn.Exec(ctx, `UPDATE billing_totals t SET time_zone = a.time_zone FROM accounts a
		WHERE a.id = ANY($1) AND t.account_id = a.id AND t.time_zone IS NULL`, moving)
	return err
}
