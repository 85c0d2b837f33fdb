package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

const selectRequests = `SELECT r.id, a.name, r.plan, r.rule, r.amount, r.message, r.status, r.created_at, r.decided_at,
		coalesce(r.from_plan, ''), p.name, r.unit, r.currency, r.by_label
	FROM requests r JOIN accounts a ON a.id = r.account_id JOIN plans p ON p.id = a.plan_id `

func scanRequest(row pgx.CollectableRow) (r model.Request, err error) {
	err = row.Scan(&r.ID, &r.Account, &r.Plan, &r.Rule, &r.Amount, &r.Message, &r.Status, &r.CreatedAt, (*zeronull.Timestamptz)(&r.DecidedAt),
		&r.FromPlan, &r.CurrentPlan, &r.Measure.Unit, &r.Measure.Currency, &r.By)
	return r, err
}

// Requests lists an account's requests, or all requests if accountID is 0. Pending requests come
// first, and each group is ordered newest first. It searches and filters by account.
func (q Queries) Requests(ctx context.Context, accountID int64, params model.ListParams) ([]model.Request, error) {
	search := parseSearch(params)
	matched, err := q.matchAccentedAccounts(ctx, search)
	if err != nil {
		return nil, err
	}
	return collect(ctx, q, scanRequest, selectRequests+`
		WHERE $1::bigint IN (a.id, 0) AND ($2 = '' OR lower(a.name) = $2) AND `+accountMatches("$3", "$4")+`
		ORDER BY r.status <> 'pending', r.id DESC`+limitClause(params), accountID, foldFilter(params.Account), search.patterns(), matched)
}

// Request returns the request with that id.
func (q Queries) Request(ctx context.Context, id int64) (model.Request, error) {
	requests, err := collect(ctx, q, scanRequest, selectRequests+"WHERE r.id = $1", id)
	return firstOrNotFound(requests, err, model.KindRequest, strconv.FormatInt(id, 10))
}

// CountPendingRequests counts the requests that wait for an operator.
func (q Queries) CountPendingRequests(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, q, "SELECT count(*) FROM requests WHERE status = 'pending'")
}

// AddRequest stores a request and returns its id.
func (tx *Tx) AddRequest(ctx context.Context, accountID int64, r model.Request) (int64, error) {
	return queryValue[int64](ctx, tx.Queries, `
		INSERT INTO requests (account_id, plan, rule, amount, message, status, created_at, from_plan, unit, currency, by_label)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		accountID, r.Plan, r.Rule, r.Amount, r.Message, r.Status, r.CreatedAt, r.FromPlan, r.Measure.Unit, r.Measure.Currency, r.By)
}

// SaveDecision stores a request's status and the time of the decision.
func (tx *Tx) SaveDecision(ctx context.Context, r model.Request) error {
	return tx.exec(ctx, "UPDATE requests SET status = $2, decided_at = $3 WHERE id = $1", r.ID, r.Status, r.DecidedAt)
}

// RenameRequestedRules applies the renames of a plan's quotas to the pending requests of its accounts.
func (tx *Tx) RenameRequestedRules(ctx context.Context, plan model.Plan, renames model.Renames) error {
	if len(renames) == 0 {
		return nil
	}
	var formerNames, names []string
	for from, to := range renames {
		formerNames = append(formerNames, model.Fold(from))
		names = append(names, plan.Rule(to).Name)
	}
	return tx.exec(ctx, `
		UPDATE requests r SET rule = renamed.name FROM accounts a, unnest($2::text[], $3::text[]) renamed (former_name, name)
		WHERE r.status = 'pending' AND a.id = r.account_id AND a.plan_id = $1 AND lower(r.rule) = renamed.former_name`,
		foldName(plan.Name), formerNames, names)
}
