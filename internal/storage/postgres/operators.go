package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	hasJoined       = "(password_hash <> '' OR sso_subject IS NOT NULL)"
	joinedAdmins    = "FROM operators WHERE role = 'admin' AND " + hasJoined
	selectOperators = "SELECT id, email, role, password_hash, " + hasJoined + ", sso_subject IS NOT NULL, role_from_group, created_at FROM operators "
)

var scanOperator = pgx.RowToStructByPos[model.Operator]

// Operators lists the operators by email address.
func (q Queries) Operators(ctx context.Context, params model.ListParams) ([]model.Operator, error) {
	return collect(ctx, q, scanOperator, selectOperators+"WHERE email LIKE ALL($1) ORDER BY email"+limitClause(params),
		parseSearch(params).emailPatterns())
}

// Operator returns the operator with that email address.
func (q Queries) Operator(ctx context.Context, email string) (model.Operator, error) {
	_ = model.CleanEmail(&email) // an invalid address matches no operator
	operators, err := collect(ctx, q, scanOperator, selectOperators+"WHERE email = $1", sanitizeText(email))
	return firstOrNotFound(operators, err, model.KindOperator, email)
}

// OperatorByID returns the operator with that id.
func (q Queries) OperatorByID(ctx context.Context, id int64) (model.Operator, error) {
	operators, err := collect(ctx, q, scanOperator, selectOperators+"WHERE id = $1", id)
	return firstOrNotFound(operators, err, model.KindOperator, "")
}

// OperatorByIdentity returns the operator who is bound to an identity.
func (q Queries) OperatorByIdentity(ctx context.Context, identity model.Identity) (model.Operator, error) {
	operators, err := collect(ctx, q, scanOperator, selectOperators+"WHERE sso_issuer = $1 AND sso_subject = $2", identity.Issuer, identity.Subject)
	return firstOrNotFound(operators, err, model.KindOperator, "")
}

// HasValidLink reports whether a link for an operator still works.
func (q Queries) HasValidLink(ctx context.Context, operatorID int64, now time.Time) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT EXISTS (SELECT FROM links WHERE operator_id = $1 AND expires_at > $2 AND "+issuerIsValid+")", operatorID, now)
}

// CountAdmins counts the admins who have joined.
func (q Queries) CountAdmins(ctx context.Context) (int64, error) {
	return queryValue[int64](ctx, q, "SELECT count(*) "+joinedAdmins)
}

// HasRole reports whether an operator or a token exists and has the role.
func (q Queries) HasRole(ctx context.Context, p model.Principal, role model.Role) (bool, error) {
	return queryValue[bool](ctx, q, `
		SELECT EXISTS (SELECT FROM operators WHERE id = $1 AND role = $3)
			OR EXISTS (SELECT FROM tokens WHERE hash = $2 AND role = $3)`, p.OperatorID, p.TokenHash[:], role)
}

// SaveOperator creates an operator or sets their role, and returns their id.
func (tx *Tx) SaveOperator(ctx context.Context, o model.Operator) (int64, error) {
	return queryValue[int64](ctx, tx.Queries, `
		INSERT INTO operators (email, role, role_from_group, created_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (email) DO UPDATE SET role = $2, role_from_group = $3 RETURNING id`, o.Email, o.Role, o.RoleFromGroup, o.CreatedAt)
}

// SetPassword stores an operator's password hash and ends their sessions.
func (tx *Tx) SetPassword(ctx context.Context, operatorID int64, hash string) error {
	return tx.exec(ctx, `
		WITH ended AS (DELETE FROM sessions WHERE operator_id = $1)
		UPDATE operators SET password_hash = $2 WHERE id = $1`, operatorID, hash)
}

// BindOperator links an operator to a single sign-on identity, and revokes their invitation, which is no longer needed.
func (tx *Tx) BindOperator(ctx context.Context, operatorID int64, identity model.Identity) error {
	return tx.exec(ctx, `
		WITH revoked AS (DELETE FROM links WHERE operator_id = $1)
		UPDATE operators SET sso_issuer = $2, sso_subject = $3 WHERE id = $1`, operatorID, identity.Issuer, identity.Subject)
}

// DeleteOperator deletes an operator with their sessions and links.
func (tx *Tx) DeleteOperator(ctx context.Context, id int64) error {
	return tx.exec(ctx, "DELETE FROM operators WHERE id = $1", id)
}
