package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

// maxAccountsOfEmail bounds the choice of accounts at a sign-in.
const maxAccountsOfEmail = 1000

// AccountsWithEmail returns, by name, the first accounts that have an address among their emails.
func (q Queries) AccountsWithEmail(ctx context.Context, email string) ([]model.Account, error) {
	// Without MATERIALIZED, the planner might walk through all accounts to get them in order.
	return collect(ctx, q, scanAccount, "WITH found AS MATERIALIZED (SELECT id FROM accounts WHERE emails ? $1) "+
		selectAccounts+"WHERE a.id IN (SELECT id FROM found) ORDER BY lower(a.name) LIMIT $2", email, maxAccountsOfEmail)
}

// HasSeveralAccounts reports whether more than one account has an address among its emails.
func (q Queries) HasSeveralAccounts(ctx context.Context, email string) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT count(*) > 1 FROM accounts WHERE emails ? $1", email)
}

// HasSignedUp reports whether an account that an address created by signing up still exists.
func (q Queries) HasSignedUp(ctx context.Context, email string) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT EXISTS (SELECT FROM signups WHERE email = $1)", email)
}

// AddSignUp records that an address has created an account. The same write must then save the account.
func (tx *Tx) AddSignUp(ctx context.Context, email string, accountID int64) error {
	return tx.exec(ctx, "INSERT INTO signups VALUES ($1, $2)", email, accountID)
}

// People lists an account's addresses in their order, and then those that are invited.
func (q Queries) People(ctx context.Context, accountID int64, now time.Time) ([]model.Person, error) {
	scan := scanInto(func(p *model.Person) []any {
		return []any{&p.Email, &p.Unsubscribed, (*zeronull.Timestamptz)(&p.InvitedUntil)}
	})
	return collect(ctx, q, scan, `
		SELECT email, EXISTS (SELECT FROM unsubscriptions u WHERE u.account_id = $1 AND u.email = p.email), invited_until FROM (
			SELECT email, position, NULL::timestamptz AS invited_until
			FROM accounts, jsonb_array_elements_text(emails) WITH ORDINALITY e (email, position) WHERE id = $1
			UNION ALL SELECT email, NULL, expires_at FROM links WHERE account_id = $1 AND purpose = $2 AND expires_at > $3
		) p ORDER BY position, email`, accountID, model.ForColleague, now)
}

// WithdrawInvitation deletes the link that invites an address to an account, and reports whether there was one.
func (tx *Tx) WithdrawInvitation(ctx context.Context, accountID int64, email string) (found bool, _ error) {
	deleted, err := tx.conn.Exec(ctx, "DELETE FROM links WHERE account_id = $1 AND email = $2", accountID, email)
	return deleted.RowsAffected() > 0, err
}

// ReconcilePeople must be called after saving accounts whose emails may have changed. It ends the sessions of each
// removed address, and the invitations that it issued. It also deletes the invitations of the added addresses, which
// could otherwise rejoin after being removed.
func (tx *Tx) ReconcilePeople(ctx context.Context, accountIDs []int64) error {
	return tx.exec(ctx, `
		WITH saved AS (SELECT id, coalesce(emails, '[]') AS emails FROM accounts WHERE id = ANY($1)),
			ended AS (DELETE FROM sessions s USING saved a WHERE s.account_id = a.id AND NOT a.emails ? s.email)
		DELETE FROM links l USING saved a WHERE l.account_id = a.id AND (NOT a.emails ? l.invited_by OR a.emails ? l.email)`, accountIDs)
}

// SetSubscribed records whether an address gets an account's events by mail.
func (q Queries) SetSubscribed(ctx context.Context, accountID int64, email string, subscribed bool) error {
	if subscribed {
		return q.exec(ctx, "DELETE FROM unsubscriptions WHERE account_id = $1 AND email = $2", accountID, email)
	}
	return q.exec(ctx, "INSERT INTO unsubscriptions VALUES ($1, $2) ON CONFLICT DO NOTHING", accountID, email)
}
