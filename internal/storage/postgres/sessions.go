package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// Session describes who has signed in. The role determines which other fields are set.
type Session struct {
	Role       model.Role
	OperatorID int64
	AccountID  int64
	KeyHash    model.Hash
	ExpiresAt  time.Time
	// Issuer is who issued the link that opened a customer's session.
	Issuer model.Principal
	// Email is set for a customer who signed in by a mailed link.
	Email string
	BySSO bool
}

// AddSession stores a session.
func (q Queries) AddSession(ctx context.Context, hash model.Hash, s Session) error {
	return q.exec(ctx, `
		INSERT INTO sessions (hash, role, operator_id, account_id, key_hash, expires_at, issuer_operator_id, issuer_token_hash, email, by_sso)
		VALUES ($1, $2, nullif($3::bigint, 0), nullif($4::bigint, 0), $5, $6, nullif($7::bigint, 0), $8, nullif($9, ''), $10)`,
		hash[:], s.Role, s.OperatorID, s.AccountID, hashOrNull(&s.KeyHash), s.ExpiresAt, s.Issuer.OperatorID, hashOrNull(&s.Issuer.TokenHash),
		s.Email, s.BySSO)
}

// SessionActor returns the actor of a session, or the zero Actor if the session has ended. A key
// holder's session ends when the secret that opened it stops working, and a customer's when their
// address leaves the account.
func (q Queries) SessionActor(ctx context.Context, session model.Hash, now time.Time) (a model.Actor, err error) {
	err = q.conn.QueryRow(ctx, `
		SELECT coalesce(o.email, s.role || ' ' || coalesce(s.email, a.name), 'demo'), coalesce(o.role, s.role), coalesce(o.id, 0),
			coalesce(a.id, 0), coalesce(k.id, 0), coalesce(a.name, ''), coalesce(k.name, ''), coalesce(s.email, '')
		FROM sessions s
		LEFT JOIN operators o ON o.id = s.operator_id
		LEFT JOIN accounts a ON a.id = s.account_id
		LEFT JOIN keys k ON k.account_id = s.account_id AND k.revoked_at IS NULL AND coalesce(k.expires_at > $2, true)
			AND (k.hash = s.key_hash OR (k.former_hash = s.key_hash AND k.overlap_ends_at > $2) OR EXISTS (
				SELECT FROM jsonb_to_recordset(`+olderSecrets+`) older (hash text, expires_at timestamptz)
				WHERE decode(older.hash, 'base64') = s.key_hash AND older.expires_at > $2))
		WHERE s.hash = $1 AND s.expires_at > $2 AND (s.key_hash IS NULL OR k.id IS NOT NULL) AND (s.email IS NULL OR a.emails ? s.email)
			AND `+issuerIsValid, session[:], now,
	).Scan(&a.Name, &a.Role, &a.Principal.OperatorID, &a.Scope.AccountID, &a.Scope.KeyID, &a.ScopeName.Account, &a.ScopeName.Key, &a.Email)
	if errors.Is(err, pgx.ErrNoRows) {
		return model.Actor{}, nil
	}
	return a, err
}

// MoveSession switches the session of someone who signed in by email to another of their accounts, and reports whether
// it succeeded. The session keeps its expiry.
func (q Queries) MoveSession(ctx context.Context, session model.Hash, accountID int64) (moved bool, _ error) {
	tag, err := q.conn.Exec(ctx, "UPDATE sessions s SET account_id = a.id FROM accounts a WHERE s.hash = $1 AND a.id = $2 AND a.emails ? s.email",
		session[:], accountID)
	return tag.RowsAffected() > 0, err
}

// DeleteSession ends a session.
func (q Queries) DeleteSession(ctx context.Context, session model.Hash) error {
	return q.exec(ctx, "DELETE FROM sessions WHERE hash = $1", session[:])
}

// EndPasswordSessions ends the sessions of the operators who did not sign in by single sign-on.
func (q Queries) EndPasswordSessions(ctx context.Context) error {
	return q.exec(ctx, "DELETE FROM sessions WHERE operator_id IS NOT NULL AND NOT by_sso")
}
