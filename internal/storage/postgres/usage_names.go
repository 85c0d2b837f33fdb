package postgres

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// OwnerDay is a day of an account, or of a plan's traffic without an account.
type OwnerDay struct {
	AccountID int64
	Plan      string
	Day       int64 // the start, in Unix seconds
}

// KeptNames are the endpoints, units and labels that an [OwnerDay] keeps by name.
type KeptNames struct {
	Endpoints []string   `json:"endpoints,omitempty"`
	Units     []string   `json:"units,omitempty"`
	Labels    KeptLabels `json:"labels,omitzero"`
}

// KeptLabels are the values that a day keeps of each label, by its name, and the combinations of labels that it keeps.
type KeptLabels struct {
	Values       map[string]*Hashes `json:"values,omitempty"`
	Combinations Hashes             `json:"combinations,omitempty"`
}

// Hashes is a sorted set of hashes. The texts themselves would be too long for every fold to read. A collision only
// lets a day keep one more text.
type Hashes []uint32

func ownerDayColumns(days []OwnerDay) []any {
	return []any{
		column(days, func(d *OwnerDay) int64 { return d.AccountID }),
		column(days, func(d *OwnerDay) string { return d.Plan }),
		column(days, func(d *OwnerDay) time.Time { return time.Unix(d.Day, 0) }),
	}
}

// KeptNames returns the names of each of the days.
func (tx UsageTx) KeptNames(ctx context.Context, days []OwnerDay) (map[OwnerDay]*KeptNames, error) {
	names, err := collect(ctx, tx.Queries, pgx.RowToAddrOf[KeptNames], `
		SELECT coalesce((SELECT names FROM usage_names n WHERE (n.account_id, n.plan_id, n.day) = (d.account_id, d.plan_id, d.day)), '{}')
		FROM unnest($1::bigint[], $2::text[], $3::timestamptz[]) WITH ORDINALITY AS d (account_id, plan_id, day, position)
		ORDER BY position`, ownerDayColumns(days)...)
	byDay := make(map[OwnerDay]*KeptNames, len(names))
	for i := range names {
		byDay[days[i]] = names[i]
	}
	return byDay, err
}

// SaveKeptNames replaces the names of some days.
func (tx UsageTx) SaveKeptNames(ctx context.Context, byDay map[OwnerDay]*KeptNames) error {
	if len(byDay) == 0 {
		return nil
	}
	days := slices.Collect(maps.Keys(byDay))
	names := column(days, func(day *OwnerDay) *KeptNames { return byDay[*day] })
	return tx.exec(ctx, `
		INSERT INTO usage_names SELECT * FROM unnest($1::bigint[], $2::text[], $3::timestamptz[], $4::jsonb[])
		ON CONFLICT (account_id, plan_id, day) DO UPDATE SET names = excluded.names`, append(ownerDayColumns(days), names)...)
}
