package postgres

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

const tokenColumns = "hash, name, role, hint, created_at, expires_at"

var scanToken = scanInto(func(t *model.Token) []any {
	return []any{(*hashColumn)(&t.Hash), &t.Name, &t.Role, &t.Hint, &t.CreatedAt, (*zeronull.Timestamptz)(&t.ExpiresAt)}
})

// Tokens lists the tokens by name.
func (q Queries) Tokens(ctx context.Context, params model.ListParams) ([]model.Token, error) {
	return collect(ctx, q, scanToken,
		"SELECT "+tokenColumns+" FROM tokens WHERE lower(name) LIKE ALL($1) ORDER BY lower(name)"+limitClause(params), parseSearch(params).patterns())
}

// Token returns the token of that name.
func (q Queries) Token(ctx context.Context, name string) (model.Token, error) {
	tokens, err := collect(ctx, q, scanToken, "SELECT "+tokenColumns+" FROM tokens WHERE lower(name) = $1", foldName(name))
	return firstOrNotFound(tokens, err, model.KindToken, name)
}

// AddToken adds a token, unless its name is taken.
func (tx *Tx) AddToken(ctx context.Context, t model.Token) (added bool, err error) {
	tag, err := tx.conn.Exec(ctx, "INSERT INTO tokens ("+tokenColumns+") VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
		t.Hash[:], t.Name, t.Role, t.Hint, t.CreatedAt, zeronull.Timestamptz(t.ExpiresAt))
	return tag.RowsAffected() > 0, err
}

// DeleteToken deletes a token and returns it.
func (tx *Tx) DeleteToken(ctx context.Context, name string) (model.Token, error) {
	tokens, err := collect(ctx, tx.Queries, scanToken, "DELETE FROM tokens WHERE lower(name) = $1 RETURNING "+tokenColumns, foldName(name))
	return firstOrNotFound(tokens, err, model.KindToken, name)
}
