package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// AddLink stores a link. It replaces the earlier links of the same operator, and an earlier invitation of
// the same address to the same account.
func (q Queries) AddLink(ctx context.Context, link model.Link) error {
	hash := model.HashOf(link.Secret)
	return q.exec(ctx, `
		WITH replaced AS (DELETE FROM links WHERE operator_id = nullif($3::bigint, 0) OR (account_id = $4::bigint AND email = $8))
		INSERT INTO links (hash, purpose, operator_id, account_id, expires_at, issuer_operator_id, issuer_token_hash, email, invited_by)
		VALUES ($1, $2, nullif($3, 0), nullif($4, 0), $5, nullif($6::bigint, 0), $7, nullif($8, ''), nullif($9, ''))`,
		hash[:], link.Purpose, link.OperatorID, link.AccountID, link.ExpiresAt, link.Issuer.OperatorID, hashOrNull(&link.Issuer.TokenHash),
		link.Email, link.InvitedBy)
}

// RevokeLinksIssuedBy deletes the links that an operator issued, and the portal sessions that were
// opened with them. Deleting an operator or a token does the same.
func (tx *Tx) RevokeLinksIssuedBy(ctx context.Context, operatorID int64) error {
	return tx.exec(ctx, `
		WITH ended AS (DELETE FROM sessions WHERE issuer_operator_id = $1)
		DELETE FROM links WHERE issuer_operator_id = $1`, operatorID)
}

// RevokeFirstOperatorLinks deletes the links that would work again if the last admin were removed.
func (tx *Tx) RevokeFirstOperatorLinks(ctx context.Context) error {
	return tx.exec(ctx, "DELETE FROM links WHERE purpose = $1", model.ForFirstOperator)
}

const (
	linkColumns = `purpose, coalesce(operator_id, 0), coalesce(account_id, 0), coalesce(email, ''), expires_at,
		coalesce(issuer_operator_id, 0), issuer_token_hash, coalesce(invited_by, '')`
	// issuerIsValid is true for a link or a session, unless it was issued by a token that has expired by $2.
	issuerIsValid = "NOT EXISTS (SELECT FROM tokens t WHERE t.hash = issuer_token_hash AND t.expires_at <= $2)"
	linkIsValid   = `hash = coalesce((SELECT link_hash FROM link_secrets WHERE hash = $1), $1) AND expires_at > $2 AND purpose = ANY($3)
		AND (purpose <> 'first-operator' OR NOT EXISTS (SELECT ` + joinedAdmins + `)) AND ` + issuerIsValid
)

// Link returns the link with that secret, if it is still valid for one of the purposes.
func (q Queries) Link(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	hash := model.HashOf(secret)
	return scanLink(q.conn.QueryRow(ctx, "SELECT "+linkColumns+" FROM links WHERE "+linkIsValid, hash[:], now, purposes))
}

// ConsumeLink is like [Queries.Link], but also deletes the link, with all of its secrets.
func (q Queries) ConsumeLink(ctx context.Context, secret string, now time.Time, purposes ...model.LinkPurpose) (model.Link, error) {
	hash := model.HashOf(secret)
	return scanLink(q.conn.QueryRow(ctx, "DELETE FROM links WHERE "+linkIsValid+" RETURNING "+linkColumns, hash[:], now, purposes))
}

// LinkToMail returns the link of a claimed message, with a new secret. Its earlier secrets keep working,
// because an attempt that seemed to fail may have been delivered.
func (q Queries) LinkToMail(ctx context.Context, c *MailClaim, now time.Time) (model.Link, error) {
	secret := model.NewSecret("")
	hash := model.HashOf(secret)
	link, err := scanLink(q.conn.QueryRow(ctx, `
		WITH link AS (SELECT * FROM links WHERE hash = $3 AND expires_at > $2 AND `+issuerIsValid+` FOR KEY SHARE),
			added AS (INSERT INTO link_secrets SELECT $1, hash FROM link)
		SELECT `+linkColumns+" FROM link", hash[:], now, c.linkHash))
	link.Secret = secret
	return link, err
}

func scanLink(row pgx.Row) (l model.Link, err error) {
	err = row.Scan(&l.Purpose, &l.OperatorID, &l.AccountID, &l.Email, &l.ExpiresAt, &l.Issuer.OperatorID, (*hashColumn)(&l.Issuer.TokenHash), &l.InvitedBy)
	if errors.Is(err, pgx.ErrNoRows) {
		err = model.ErrLinkInvalid
	}
	return l, err
}
