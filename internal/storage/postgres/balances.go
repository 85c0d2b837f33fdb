package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const selectCredits = "SELECT id, amount, note, created_at, created_by FROM credits WHERE account_id = $1 "

// Credits lists an account's credits, newest first.
func (q Queries) Credits(ctx context.Context, accountID int64, params model.ListParams) ([]model.Credit, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.Credit], selectCredits+"ORDER BY number DESC"+limitClause(params), accountID)
}

// Credit returns an account's credit with that id.
func (q Queries) Credit(ctx context.Context, accountID int64, id string) (model.Credit, error) {
	credits, err := collect(ctx, q, pgx.RowToStructByPos[model.Credit], selectCredits+"AND id = $2", accountID, id)
	return firstOrNotFound(credits, err, model.KindCredit, id)
}

// CreditsSince returns, by account id, the amounts and times of the credits from a time on. All earlier
// credits are summed into one.
func (q Queries) CreditsSince(ctx context.Context, accountIDs []int64, since time.Time) (map[int64][]model.Credit, error) {
	return collectByAccount[[]model.Credit](ctx, q, func(c *model.Credit) []any { return []any{&c.Amount, &c.CreatedAt} }, `
		SELECT account_id, sum(amount)::bigint, max(created_at) FROM credits WHERE account_id = ANY($1)
		GROUP BY account_id, CASE WHEN created_at >= $2 THEN created_at END`, accountIDs, since)
}

// RefusedByBalance returns the sorted ids of the given accounts whose balance has refused a check since their latest
// credit. It relies on the sampled refusals.
func (q Queries) RefusedByBalance(ctx context.Context, accountIDs []int64) ([]int64, error) {
	// A credit's time is rounded down to the second.
	return collect(ctx, q, pgx.RowTo[int64], `
		SELECT b.account_id FROM balances b JOIN credits c ON (c.account_id, c.number) = (b.account_id, b.credits)
		WHERE b.account_id = ANY($1) AND EXISTS (
			SELECT FROM refusals r WHERE r.account_id = b.account_id AND r.at >= c.created_at + interval '1 second' AND r.rule = $2
		) ORDER BY 1`, accountIDs, model.BalanceRule)
}

// AddCredit stores a credit, and returns the new sum of the account's credits. The first one gives the
// account a new revision, so that catalogs learn that it has a balance.
func (tx *Tx) AddCredit(ctx context.Context, accountID int64, credit *model.Credit) (granted int64, _ error) {
	return queryValue[int64](ctx, tx.Queries, `
		WITH balance AS (
			INSERT INTO balances AS b (account_id, granted, credits, latest_credit) VALUES ($1, $3, 1, greatest($3::bigint, 0))
			ON CONFLICT (account_id) DO UPDATE
			SET granted = b.granted + $3, credits = b.credits + 1, latest_credit = CASE WHEN $3 > 0 THEN $3 ELSE b.latest_credit END
			RETURNING granted, credits
		), credit AS (
			INSERT INTO credits SELECT $1, credits, $2, $3, $4, $5, $6 FROM balance
		), revised AS (
			UPDATE accounts SET revision = $7 FROM balance WHERE id = $1 AND credits = 1
		)
		SELECT granted FROM balance`, accountID, credit.ID, credit.Amount, credit.Note, credit.CreatedAt, credit.CreatedBy, tx.Revision)
}

// Balances returns the stored balances of those of the accounts that have credits.
func (q Queries) Balances(ctx context.Context, accountIDs []int64) ([]model.StoredBalance, error) {
	return collect(ctx, q, pgx.RowToStructByPos[model.StoredBalance], `
		SELECT b.account_id, granted, credits, sent, latest_credit, coalesce(charged, 0), coalesce(refunded, 0)
		FROM balances b LEFT JOIN quota_checkpoints c ON c.account_id = b.account_id AND c.key_id = 0 AND c.rule = $2
		WHERE b.account_id = ANY($1)`, accountIDs, model.BalanceRule)
}

// AccountsWithCredits returns the ids of the accounts that have credits.
func (q Queries) AccountsWithCredits(ctx context.Context) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], "SELECT account_id FROM balances")
}

// AccountsWithUnsentCredits returns the ids of the accounts with a credit that may not have reached Redis.
func (q Queries) AccountsWithUnsentCredits(ctx context.Context) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64], "SELECT account_id FROM balances WHERE sent < credits")
}

// MarkCreditsSent records that Redis has received the credits that these balances include.
func (q Queries) MarkCreditsSent(ctx context.Context, balances []model.StoredBalance) error {
	// A row that a write has locked is skipped, since that write is about to add a credit and send it.
	return q.exec(ctx, `
		WITH due AS (
			SELECT account_id, s.credits FROM balances b JOIN unnest($1::bigint[], $2::bigint[]) s (account_id, credits) USING (account_id)
			WHERE b.sent < s.credits FOR NO KEY UPDATE OF b SKIP LOCKED
		)
		UPDATE balances b SET sent = due.credits FROM due WHERE b.account_id = due.account_id`,
		column(balances, func(b *model.StoredBalance) int64 { return b.AccountID }),
		column(balances, func(b *model.StoredBalance) int64 { return b.Credits }))
}
