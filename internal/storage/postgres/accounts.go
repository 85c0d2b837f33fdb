package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	accountColumns = `a.id, a.name, a.display_name, p.name, a.time_zone, a.billing_anchor, a.suspended, a.overrides, a.created_at, a.revision,
		a.former_boundaries`
	selectAccounts = "SELECT " + accountColumns + " FROM accounts a JOIN plans p ON p.id = a.plan_id "
)

func accountFields(a *model.Account) []any {
	return []any{
		&a.ID, &a.Name, &a.DisplayName, &a.Plan, &a.TimeZone, &a.BillingAnchor, &a.Suspended, &a.Overrides, &a.CreatedAt, &a.Revision,
		&a.FormerBoundaries,
	}
}

var scanAccount = scanInto(accountFields)

// AllAccounts returns all accounts, ordered by name.
func (q Queries) AllAccounts(ctx context.Context) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"ORDER BY lower(a.name)")
}

// AccountsAfter returns up to limit accounts that sort after name. An empty name starts at the first.
func (q Queries) AccountsAfter(ctx context.Context, name string, limit int) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE lower(a.name) > lower($1) ORDER BY lower(a.name) LIMIT $2", name, limit)
}

var accountOrders = map[string]string{"newest": "a.id DESC, ", "plan": "a.plan_id, ", "cost": "b.cost DESC NULLS LAST, "}

// Accounts lists the accounts whose name, display name or plan matches the search, filtered by plan
// and by account. The order is by name, unless params.Sort is "newest", "plan" or "cost".
func (q Queries) Accounts(ctx context.Context, now time.Time, params model.ListParams) ([]model.Account, error) {
	search := parseSearch(params)
	matched, err := q.matchAccentedAccounts(ctx, search)
	if err != nil {
		return nil, err
	}
	return collect(ctx, q, scanAccount, selectAccounts+`
		LEFT JOIN billing_totals b ON b.account_id = a.id AND b.starts_at <= $2 AND b.ends_at > $2
		WHERE ($4 = '' OR a.plan_id = $4) AND ($5 = '' OR lower(a.name) = $5) AND (`+accountMatches("$1", "$3")+` OR a.plan_id = $6)
		ORDER BY `+accountOrders[params.Sort]+"lower(a.name)"+limitClause(params),
		search.patterns(), now, matched, foldFilter(params.Plan), foldFilter(params.Account), strings.Join(search.words, " "))
}

// accountMatches returns the SQL condition that the account aliased a matches a search. Its arguments
// are the placeholders for the search's patterns and for the result of [Queries.matchAccentedAccounts].
func accountMatches(patterns, matched string) string {
	return "(" + likeAll(`lower(a.name || ' ' || a.display_name COLLATE "C")`, patterns) + " OR a.id = ANY(" + matched + "))"
}

// matchAccentedAccounts searches the accounts whose display name is not ASCII, which
// only Go can fold, and returns the ids of those that match.
func (q Queries) matchAccentedAccounts(ctx context.Context, s search) (ids []int64, _ error) {
	if len(s.words) == 0 {
		return nil, nil
	}
	var (
		id    int64
		names string
	)
	rows, _ := q.conn.Query(ctx, `SELECT id, name || ' ' || display_name FROM accounts WHERE display_name COLLATE "C" ~ '[^[:ascii:]]'`)
	_, err := pgx.ForEachRow(rows, []any{&id, &names}, func() error {
		if s.matches(names) {
			ids = append(ids, id)
		}
		return nil
	})
	return ids, err
}

// AccountNamesOfLength returns, in order, the account names whose length is within the given bounds.
func (q Queries) AccountNamesOfLength(ctx context.Context, shortest, longest int) ([]string, error) {
	return collect(ctx, q, pgx.RowTo[string], "SELECT name FROM accounts WHERE length(name) BETWEEN $1 AND $2 ORDER BY name", shortest, longest)
}

// Account returns the account of that name.
func (q Queries) Account(ctx context.Context, name string) (model.Account, error) {
	accounts, err := q.AccountsNamed(ctx, []string{name})
	return firstOrNotFound(accounts, err, model.KindAccount, name)
}

// AccountsNamed returns the accounts with the given names, and skips unknown names.
func (q Queries) AccountsNamed(ctx context.Context, names []string) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE lower(a.name) = ANY($1)",
		column(names, func(name *string) string { return foldName(*name) }))
}

// AccountsWithIDs returns the accounts with the given ids, and skips unknown ids.
func (q Queries) AccountsWithIDs(ctx context.Context, ids []int64) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE a.id = ANY($1)", ids)
}

// AccountsWithOverrides returns the accounts on the given plans that have overrides.
func (q Queries) AccountsWithOverrides(ctx context.Context, plans []string) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE a.plan_id = ANY($1) AND a.overrides <> 'null' ORDER BY a.id",
		column(plans, func(name *string) string { return foldName(*name) }))
}

// SaveAccounts creates or replaces accounts.
func (tx *Tx) SaveAccounts(ctx context.Context, accounts []model.Account) error {
	if err := tx.recordFormerZones(ctx, accounts); err != nil {
		return err
	}
	return tx.exec(ctx, `
		WITH renamed AS (
			UPDATE keys k SET path = lower(a.name || '/' || k.name) FROM unnest($1::bigint[], $2::text[]) a (id, name)
			WHERE k.account_id = a.id AND NOT starts_with(k.path, lower(a.name) || '/')
		)
		INSERT INTO accounts
		SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
			$7::boolean[], $8::jsonb[], $9::timestamptz[], $10::bigint[], $11::jsonb[])
		ON CONFLICT (id) DO UPDATE SET
			name = excluded.name, display_name = excluded.display_name, plan_id = excluded.plan_id,
			time_zone = excluded.time_zone, billing_anchor = excluded.billing_anchor,
			suspended = excluded.suspended, overrides = excluded.overrides, revision = excluded.revision,
			former_boundaries = excluded.former_boundaries`,
		column(accounts, func(a *model.Account) int64 { return a.ID }),
		column(accounts, func(a *model.Account) string { return a.Name }),
		column(accounts, func(a *model.Account) string { return a.DisplayName }),
		column(accounts, func(a *model.Account) string { return foldName(a.Plan) }),
		column(accounts, func(a *model.Account) string { return a.TimeZone }),
		column(accounts, func(a *model.Account) string { return string(a.BillingAnchor) }),
		column(accounts, func(a *model.Account) bool { return a.Suspended }),
		column(accounts, func(a *model.Account) []byte { return marshalList(a.Overrides) }),
		column(accounts, func(a *model.Account) time.Time { return a.CreatedAt }),
		column(accounts, func(*model.Account) int64 { return tx.Revision }),
		column(accounts, func(a *model.Account) []byte { return marshalList(a.FormerBoundaries) }))
}
