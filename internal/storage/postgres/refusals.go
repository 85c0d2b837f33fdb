package postgres

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const refusalsPerKey = 10

// refusalOwner returns the account_id of a scope's samples. For a plan's it is -1, because version 0.1.0
// would list the samples of account 0 under every plan.
func refusalOwner(scope model.Scope) int64 {
	return cmp.Or(scope.AccountID, -1)
}

// refusalDetails is the JSON in the column refusals.details.
type refusalDetails struct {
	Exceeded *model.ExceededRule `json:"exceeded"`
	Amounts  *model.CheckAmounts `json:"amounts,omitempty"`
	User     string              `json:"user,omitempty"`
	IP       netip.Addr          `json:"ip,omitzero"`
}

// RefusalRow is a sampled refusal.
type RefusalRow struct {
	Scope model.Scope
	Check model.RefusedCheck
}

func (r *RefusalRow) details() refusalDetails {
	return refusalDetails{Exceeded: r.Check.Exceeded, Amounts: r.Check.Amounts, User: sanitizeText(r.Check.User), IP: r.Check.IP}
}

// AddRefusals stores samples, and deletes all but the newest refusalsPerKey of each of their scopes.
func (tx UsageTx) AddRefusals(ctx context.Context, all []RefusalRow) error {
	return InChunks(all, func(rows []RefusalRow) error {
		accounts := column(rows, func(r *RefusalRow) int64 { return refusalOwner(r.Scope) })
		keys := column(rows, func(r *RefusalRow) int64 { return r.Scope.KeyID })
		plans := column(rows, func(r *RefusalRow) string { return r.Scope.Plan })
		err := tx.exec(ctx, `
			INSERT INTO refusals (account_id, key_id, plan_id, at, route, rule, retry_after_ms, details)
			SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::text[], $6::text[], $7::bigint[], $8::jsonb[])`,
			accounts, keys, plans,
			column(rows, func(r *RefusalRow) time.Time { return r.Check.At }),
			column(rows, func(r *RefusalRow) string { return sanitizeText(r.Check.Route) }),
			column(rows, func(r *RefusalRow) string { return r.Check.Rule }),
			column(rows, func(r *RefusalRow) int64 { return r.Check.RetryAfter }),
			column(rows, (*RefusalRow).details))
		if err != nil {
			return err
		}
		return tx.exec(ctx, `
			DELETE FROM refusals WHERE id = ANY(ARRAY(
				SELECT old.id FROM (SELECT DISTINCT * FROM unnest($1::bigint[], $2::bigint[], $3::text[])) s (account_id, key_id, plan_id), LATERAL (
					SELECT id FROM refusals r WHERE (r.account_id, r.key_id, r.plan_id) = (s.account_id, s.key_id, s.plan_id)
					ORDER BY at DESC, id DESC OFFSET $4
				) old))`, accounts, keys, plans, refusalsPerKey)
	})
}

// LatestRefusals returns a sample of a key's, an account's or a plan's 429s, newest first.
func (q Queries) LatestRefusals(ctx context.Context, scope model.Scope) ([]model.RefusedCheck, error) {
	return collect(ctx, q, scanRefusal, `
		SELECT `+refusalColumns+`
		FROM refusals r LEFT JOIN keys k ON k.id = r.key_id
		WHERE r.account_id = $1 AND $2::bigint IN (r.key_id, 0) AND r.plan_id = $3 ORDER BY r.at DESC, r.id DESC LIMIT $4`,
		refusalOwner(scope), scope.KeyID, scope.Plan, refusalsPerKey)
}

// refusalColumns needs refusals aliased r, and keys left-joined as k.
const refusalColumns = "r.at, r.key_id, coalesce(k.name, ''), r.route, r.rule, r.retry_after_ms, coalesce(r.details, '{}')"

func scanRefusal(row pgx.CollectableRow) (r model.RefusedCheck, _ error) {
	var details refusalDetails
	err := row.Scan(&r.At, &r.KeyID, &r.Key, &r.Route, &r.Rule, &r.RetryAfter, &details)
	r.Exceeded, r.Amounts, r.User, r.IP = details.Exceeded, details.Amounts, details.User, details.IP
	return r, err
}

// LatestRefusalOfEachRule returns each rule's newest sample within a period, for a key or an account.
func (q Queries) LatestRefusalOfEachRule(ctx context.Context, scope model.Scope, period model.Period) ([]model.RefusedCheck, error) {
	// The greatest array has the latest time, and carries its row's id along without a sort.
	return collect(ctx, q, scanRefusal, `
		SELECT `+refusalColumns+` FROM (
			SELECT max(ARRAY[(extract(epoch FROM at) * 1e6)::bigint, id]) AS latest FROM refusals
			WHERE account_id = $1 AND $2::bigint IN (key_id, 0) AND plan_id = '' AND at >= $3 AND at < $4 GROUP BY rule
		) rules JOIN refusals r ON r.id = latest[2] LEFT JOIN keys k ON k.id = r.key_id`,
		scope.AccountID, scope.KeyID, period.Start, period.End)
}
