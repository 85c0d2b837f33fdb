package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// AddLink stores a link. A link for an operator replaces that operator's earlier links.
func (q Queries) AddLink(ctx context.Context, link model.Link) error {
	hash := model.HashOf(link.Secret)
	return q.exec(ctx, `
		WITH replaced AS (DELETE FROM links WHERE operator_id = $3::bigint)
		INSERT INTO links (hash, purpose, operator_id, account_id, expires_at, issuer_operator_id, issuer_token_hash)
		VALUES ($1, $2, nullif($3, 0), nullif($4::bigint, 0), $5, nullif($6::bigint, 0), $7)`,
		hash[:], link.Purpose, link.OperatorID, link.AccountID, link.ExpiresAt, link.Issuer.OperatorID, hashOrNull(&link.Issuer.TokenHash))
}

// RevokeLinksIssuedBy deletes the links that an operator issued, and the portal sessions that were
// opened with them. Deleting an operator or a token does the same.
func (tx *Tx) RevokeLinksIssuedBy(ctx context.Context, operatorID int64) error {
	return tx.exec(ctx, `
		WITH ended AS (DELETE FROM sessions WHERE issuer_operator_id = $1)
		DELETE FROM links WHERE issuer_operator_id = $1`, operatorID)
}

const (
	linkColumns = "purpose, coalesce(operator_id, 0), coalesce(account_id, 0), expires_at, coalesce(issuer_operator_id, 0), issuer_token_hash"
	linkIsValid = `hash = $1 AND expires_at > $2 AND purpose = ANY($3)
		AND (purpose <> 'first-operator' OR NOT EXISTS (SELECT FROM operators WHERE role = 'admin' AND password_hash <> ''))`
)

// Link returns the link with that secret, if it is still valid for one of the purposes.
func (q Queries) Link(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	return q.link(ctx, "SELECT "+linkColumns+" FROM links WHERE "+linkIsValid, secret, now, purposes)
}

// ConsumeLink is like [Queries.Link], but also deletes the link.
func (q Queries) ConsumeLink(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	return q.link(ctx, "DELETE FROM links WHERE "+linkIsValid+" RETURNING "+linkColumns, secret, now, purposes)
}

func (q Queries) link(ctx context.Context, sql, secret string, now time.Time, purposes []model.LinkPurpose) (l model.Link, err error) {
	hash := model.HashOf(secret)
	err = q.conn.QueryRow(ctx, sql, hash[:], now, purposes).
		Scan(&l.Purpose, &l.OperatorID, &l.AccountID, &l.ExpiresAt, &l.Issuer.OperatorID, (*hashColumn)(&l.Issuer.TokenHash))
	if errors.Is(err, pgx.ErrNoRows) {
		err = model.ErrLinkInvalid
	}
	return l, err
}

// Session describes who has signed in. The role determines which other fields are set.
type Session struct {
	Role       model.Role
	OperatorID int64
	AccountID  int64
	KeyHash    model.Hash
	ExpiresAt  time.Time
	// Issuer is who issued the link that opened a customer's session.
	Issuer model.Principal
}

// AddSession stores a session.
func (q Queries) AddSession(ctx context.Context, hash model.Hash, s Session) error {
	return q.exec(ctx, `
		INSERT INTO sessions (hash, role, operator_id, account_id, key_hash, expires_at, issuer_operator_id, issuer_token_hash)
		VALUES ($1, $2, nullif($3::bigint, 0), nullif($4::bigint, 0), $5, $6, nullif($7::bigint, 0), $8)`,
		hash[:], s.Role, s.OperatorID, s.AccountID, hashOrNull(&s.KeyHash), s.ExpiresAt, s.Issuer.OperatorID, hashOrNull(&s.Issuer.TokenHash))
}

// SessionActor returns the actor of a session, or the zero Actor if the session has ended. A key
// holder's session ends when the secret that opened it stops working.
func (q Queries) SessionActor(ctx context.Context, session model.Hash, now time.Time) (a model.Actor, err error) {
	err = q.conn.QueryRow(ctx, `
		SELECT coalesce(o.email, s.role || ' ' || a.name, 'demo'), coalesce(o.role, s.role), coalesce(o.id, 0),
			coalesce(a.id, 0), coalesce(k.id, 0), coalesce(a.name, ''), coalesce(k.name, '')
		FROM sessions s
		LEFT JOIN operators o ON o.id = s.operator_id
		LEFT JOIN accounts a ON a.id = s.account_id
		LEFT JOIN keys k ON k.account_id = s.account_id AND k.revoked_at IS NULL AND coalesce(k.expires_at > $2, true)
			AND (k.hash = s.key_hash OR (k.former_hash = s.key_hash AND k.overlap_ends_at > $2) OR EXISTS (
				SELECT FROM jsonb_to_recordset(`+olderSecrets+`) older (hash text, expires_at timestamptz)
				WHERE decode(older.hash, 'base64') = s.key_hash AND older.expires_at > $2))
		WHERE s.hash = $1 AND s.expires_at > $2 AND (s.key_hash IS NULL OR k.id IS NOT NULL)`, session[:], now,
	).Scan(&a.Name, &a.Role, &a.Principal.OperatorID, &a.Scope.AccountID, &a.Scope.KeyID, &a.ScopeName.Account, &a.ScopeName.Key)
	if errors.Is(err, pgx.ErrNoRows) {
		return model.Actor{}, nil
	}
	return a, err
}

// DeleteSession ends a session.
func (q Queries) DeleteSession(ctx context.Context, session model.Hash) error {
	return q.exec(ctx, "DELETE FROM sessions WHERE hash = $1", session[:])
}
