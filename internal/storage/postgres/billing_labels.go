package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// PeriodID identifies a billing period of an account.
type PeriodID struct {
	AccountID int64
	Start     int64 // in Unix seconds
}

// BillingLabelKey identifies a row of billing_labels.
type BillingLabelKey struct {
	PeriodID
	model.Label
	Unit string
}

// BillingLabelRow is a tally to add to a row of billing_labels. Its cost is the amount of Unit, if that is set.
type BillingLabelRow struct {
	BillingLabelKey
	model.Tally
}

// AddBillingLabels adds rows, which must have distinct keys.
func (tx UsageTx) AddBillingLabels(ctx context.Context, all []BillingLabelRow) error {
	return InChunks(all, func(rows []BillingLabelRow) error {
		return tx.exec(ctx, `
			INSERT INTO billing_labels AS b
			SELECT * FROM unnest($1::bigint[], $2::timestamptz[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[])
			ON CONFLICT (account_id, starts_at, name, value, unit) DO UPDATE
			SET allowed = b.allowed + excluded.allowed, refused = b.refused + excluded.refused, amount = `+capped("b.amount + excluded.amount"),
			column(rows, func(r *BillingLabelRow) int64 { return r.AccountID }),
			column(rows, func(r *BillingLabelRow) time.Time { return time.Unix(r.Start, 0) }),
			column(rows, func(r *BillingLabelRow) string { return r.Name }),
			column(rows, func(r *BillingLabelRow) string { return r.Value }),
			column(rows, func(r *BillingLabelRow) string { return r.Unit }),
			column(rows, func(r *BillingLabelRow) int64 { return r.Allowed }),
			column(rows, func(r *BillingLabelRow) int64 { return r.Refused }),
			column(rows, func(r *BillingLabelRow) int64 { return r.Cost }))
	})
}

// BilledLabels returns the names of the labels that any billing period has, sorted, at most count.
func (q Queries) BilledLabels(ctx context.Context, count int) ([]string, error) {
	// The recursion skips from one name to the next in the index, where DISTINCT would read every row.
	return collect(ctx, q, pgx.RowTo[string], `
		WITH RECURSIVE names (name) AS (
			SELECT min(name) FROM billing_labels
			UNION ALL SELECT (SELECT min(name) FROM billing_labels WHERE name > names.name) FROM names WHERE name IS NOT NULL
		)
		SELECT name FROM names WHERE name IS NOT NULL LIMIT $1`, count)
}

// BillingGroups returns what each value of a label used in each of the periods, in order.
func (q Queries) BillingGroups(ctx context.Context, periods []PeriodID, label string) ([][]model.Group, error) {
	type periodGroup struct {
		Index int
		model.Group
	}
	rows, err := collect(ctx, q, pgx.RowToStructByPos[periodGroup], `
		SELECT position - 1, groups.* FROM unnest($1::bigint[], $2::timestamptz[]) WITH ORDINALITY AS p (account_id, starts_at, position),
		LATERAL (
			SELECT value,`+groupColumns+` FROM (
				SELECT value, unit, allowed, refused, greatest(amount, 0) AS cost FROM billing_labels b
				WHERE (b.account_id, b.starts_at, name) = (p.account_id, p.starts_at, $3)
			) totals GROUP BY 1
		) groups`,
		column(periods, func(p *PeriodID) int64 { return p.AccountID }),
		column(periods, func(p *PeriodID) time.Time { return time.Unix(p.Start, 0) }), label)
	groups := make([][]model.Group, len(periods))
	for _, row := range rows {
		groups[row.Index] = append(groups[row.Index], row.Group)
	}
	return groups, err
}
