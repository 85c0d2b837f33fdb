package postgres

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	accountColumns = `a.id, a.name, a.display_name, p.name, a.time_zone, a.billing_anchor, a.suspended, a.overrides, a.created_at, a.revision,
		a.former_boundaries, coalesce(a.external_id, ''), a.emails, a.metadata, coalesce(a.moved_from, ''),
		CASE WHEN a.next_plan_id IS NOT NULL THEN jsonb_build_object(
			'plan', (SELECT name FROM plans WHERE id = a.next_plan_id),
			'at', to_char(a.next_plan_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
		) END,
		a.low_balance, coalesce(a.created_by, ''), EXISTS (SELECT FROM balances WHERE account_id = a.id)`
	selectAccounts = "SELECT " + accountColumns + " FROM accounts a JOIN plans p ON p.id = a.plan_id "
)

func accountFields(a *model.Account) []any {
	return []any{
		&a.ID, &a.Name, &a.DisplayName, &a.Plan, &a.TimeZone, &a.BillingAnchor, &a.Suspended, &a.Overrides, &a.CreatedAt, &a.Revision,
		&a.FormerBoundaries, &a.ExternalID, &a.Emails, &a.Metadata, &a.MovedFrom, &a.NextPlan, &a.LowBalance, &a.CreatedBy, &a.HasCredits,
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

// Accounts lists the accounts whose name, display name, external ID, emails or plan match the search, filtered
// by plan, by account and by external ID. The order is by name, unless params.Sort is "newest", "plan" or "cost".
func (q Queries) Accounts(ctx context.Context, now time.Time, params model.ListParams) ([]model.Account, error) {
	clauses, args, err := q.accountListClauses(ctx, now, params)
	if err != nil {
		return nil, err
	}
	return collect(ctx, q, scanAccount, selectAccounts+clauses, args)
}

// AccountIDs returns the ids of [Queries.Accounts].
func (q Queries) AccountIDs(ctx context.Context, now time.Time, params model.ListParams) ([]int64, error) {
	clauses, args, err := q.accountListClauses(ctx, now, params)
	if err != nil {
		return nil, err
	}
	return queryValue[[]int64](ctx, q, "SELECT ARRAY(SELECT a.id FROM accounts a "+clauses+")", args)
}

// accountListClauses returns the SQL that follows "FROM accounts a" in a list of accounts, and its arguments.
func (q Queries) accountListClauses(ctx context.Context, now time.Time, params model.ListParams) (string, pgx.NamedArgs, error) {
	search := parseSearch(params)
	accentedMatches, err := q.matchAccentedAccounts(ctx, search)
	if err != nil {
		return "", nil, err
	}
	externalID := sanitizeText(params.ExternalID)
	args := pgx.NamedArgs{
		"now":     now,
		"by_cost": params.Sort == "cost",

		"plan":        foldFilter(params.Plan),
		"account":     foldFilter(params.Account),
		"external_id": externalID,
		"is_storable": externalID == params.ExternalID, // No stored ID has the bytes that were replaced.

		"text":             sanitizeText(strings.TrimSpace(params.Search)),
		"folded_text":      strings.Join(search.words, " "),
		"patterns":         search.patterns(),
		"email_patterns":   search.emailPatterns(),
		"accented_matches": accentedMatches,
	}
	clauses := `LEFT JOIN billing_totals b ON @by_cost AND b.account_id = a.id AND b.starts_at <= @now AND b.ends_at > @now
		WHERE (@plan = '' OR a.plan_id = @plan) AND (@account = '' OR lower(a.name) = @account)
			AND (@external_id = '' OR a.external_id = @external_id) AND @is_storable
			AND (` + accountMatches("@patterns", "@accented_matches") + ` OR a.plan_id = @folded_text OR a.external_id = @text
				OR ` + likeAll("lower(a.external_id)", "@patterns") + ` OR ` + likeAll("a.emails::text", "@email_patterns") + ")"
	return clauses + orderClause(accountOrders[params.Sort]+"lower(a.name)", params) + limitClause(params), args, nil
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
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE lower(a.name) = ANY($1)", foldNames(names))
}

// AccountsWithIDs returns the accounts with the given ids, and skips unknown ids.
func (q Queries) AccountsWithIDs(ctx context.Context, ids []int64) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE a.id = ANY($1)", ids)
}

// AccountsWithExternalIDs returns the accounts that have one of the given external IDs.
func (q Queries) AccountsWithExternalIDs(ctx context.Context, ids []string) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE a.external_id = ANY($1) ORDER BY a.id", ids)
}

// AccountsDueToMove returns up to limit accounts whose next plan is due. They all move at the same
// instant, which is the earliest.
func (q Queries) AccountsDueToMove(ctx context.Context, now time.Time, limit int) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+`
		WHERE a.next_plan_at = (SELECT min(next_plan_at) FROM accounts WHERE next_plan_at <= $1) ORDER BY a.id LIMIT $2`, now, limit)
}

// AccountsMovingTo returns the names of up to limit accounts that have the plan as their next plan.
func (q Queries) AccountsMovingTo(ctx context.Context, plan string, limit int) ([]string, error) {
	return collect(ctx, q, pgx.RowTo[string],
		"SELECT name FROM accounts WHERE next_plan_at IS NOT NULL AND next_plan_id = $1 ORDER BY name LIMIT $2", foldName(plan), limit)
}

// AccountsWithOverrides returns the accounts on the given plans that have overrides.
func (q Queries) AccountsWithOverrides(ctx context.Context, plans []string) ([]model.Account, error) {
	return collect(ctx, q, scanAccount, selectAccounts+"WHERE a.plan_id = ANY($1) AND a.overrides <> 'null' ORDER BY a.id", foldNames(plans))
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
			$7::boolean[], $8::jsonb[], $9::timestamptz[], $10::bigint[], $11::jsonb[],
			$12::text[], $13::jsonb[], $14::jsonb[], $15::text[], $16::timestamptz[], $17::text[], $18::bigint[], $19::text[])
		ON CONFLICT (id) DO UPDATE SET
			name = excluded.name, display_name = excluded.display_name, plan_id = excluded.plan_id,
			time_zone = excluded.time_zone, billing_anchor = excluded.billing_anchor,
			suspended = excluded.suspended, overrides = excluded.overrides, revision = excluded.revision,
			former_boundaries = excluded.former_boundaries, external_id = excluded.external_id, emails = excluded.emails,
			metadata = excluded.metadata, next_plan_id = excluded.next_plan_id, next_plan_at = excluded.next_plan_at,
			moved_from = excluded.moved_from, low_balance = excluded.low_balance`,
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
		column(accounts, func(a *model.Account) []byte { return marshalList(a.FormerBoundaries) }),
		column(accounts, func(a *model.Account) zeronull.Text { return zeronull.Text(a.ExternalID) }),
		column(accounts, func(a *model.Account) []byte { return listOrNull(a.Emails) }),
		column(accounts, func(a *model.Account) model.Metadata { return a.Metadata }),
		column(accounts, func(a *model.Account) zeronull.Text { return zeronull.Text(foldName(nextPlanOf(a).Plan)) }),
		column(accounts, func(a *model.Account) zeronull.Timestamptz { return zeronull.Timestamptz(nextPlanOf(a).Time()) }),
		column(accounts, func(a *model.Account) zeronull.Text { return zeronull.Text(a.MovedFrom) }),
		column(accounts, func(a *model.Account) *int64 { return a.LowBalance }),
		column(accounts, func(a *model.Account) zeronull.Text { return zeronull.Text(a.CreatedBy) }))
}

// nextPlanOf returns an empty change for an account that has none.
func nextPlanOf(a *model.Account) *model.NextPlan {
	return cmp.Or(a.NextPlan, &model.NextPlan{})
}
