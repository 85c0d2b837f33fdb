package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// AddLink stores a link. It replaces an operator's earlier ones.
func (q Queries) AddLink(ctx context.Context, link model.Link) error {
	hash := model.HashOf(link.Secret)
	_, err := q.conn.Exec(ctx, `
		WITH replaced AS (DELETE FROM links WHERE operator_id = $3::bigint)
		INSERT INTO links (hash, purpose, operator_id, account_id, expires_at, issuer_operator_id, issuer_token_hash)
		VALUES ($1, $2, nullif($3, 0), nullif($4::bigint, 0), $5, nullif($6::bigint, 0), $7)`,
		hash[:], link.Purpose, link.OperatorID, link.AccountID, link.ExpiresAt, link.Issuer.OperatorID, hashOrNull(&link.Issuer.TokenHash))
	return err
}

// RevokeLinksIssuedBy ends the links that an operator issued, and the portal
// sessions that those opened. Deleting an operator or a token does the same.
func (tx *Tx) RevokeLinksIssuedBy(ctx context.Context, operatorID int64) error {
	_, err := tx.conn.Exec(ctx, `
		WITH ended AS (DELETE FROM sessions WHERE issuer_operator_id = $1)
		DELETE FROM links WHERE issuer_operator_id = $1`, operatorID)
	return err
}

const (
	linkColumns = "purpose, coalesce(operator_id, 0), coalesce(account_id, 0), expires_at, coalesce(issuer_operator_id, 0), issuer_token_hash"
	linkIsGood  = `hash = $1 AND expires_at > $2 AND purpose = ANY($3)
		AND (purpose <> 'first-operator' OR NOT EXISTS (SELECT FROM operators WHERE role = 'admin' AND password_hash <> ''))`
)

// Link returns a link that still works for one of the purposes.
func (q Queries) Link(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	return q.link(ctx, "SELECT "+linkColumns+" FROM links WHERE "+linkIsGood, secret, now, purposes)
}

// ConsumeLink is [Queries.Link], and uses the link up.
func (q Queries) ConsumeLink(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	return q.link(ctx, "DELETE FROM links WHERE "+linkIsGood+" RETURNING "+linkColumns, secret, now, purposes)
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

// Session is who has signed in. The role says which other fields are set.
type Session struct {
	Role       model.Role
	OperatorID int64
	AccountID  int64
	KeyHash    model.Hash
	ExpiresAt  time.Time
	// Issuer is that of the link which opened a customer's session.
	Issuer model.Principal
}

// AddSession stores a session.
func (q Queries) AddSession(ctx context.Context, hash model.Hash, s Session) error {
	_, err := q.conn.Exec(ctx, `
		INSERT INTO sessions (hash, role, operator_id, account_id, key_hash, expires_at, issuer_operator_id, issuer_token_hash)
		VALUES ($1, $2, nullif($3::bigint, 0), nullif($4::bigint, 0), $5, $6, nullif($7::bigint, 0), $8)`,
		hash[:], s.Role, s.OperatorID, s.AccountID, hashOrNull(&s.KeyHash), s.ExpiresAt, s.Issuer.OperatorID, hashOrNull(&s.Issuer.TokenHash))
	return err
}

// SessionActor returns whose session it is: nobody's, if it has ended. A key
// holder's ends when the secret that opened it stops working.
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
	_, err := q.conn.Exec(ctx, "DELETE FROM sessions WHERE hash = $1", session[:])
	return err
}
