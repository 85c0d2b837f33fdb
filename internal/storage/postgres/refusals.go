package postgres

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

const (
	refusalsPerKey   = 10
	refusalsPerFlush = 500
	// maxDescription bounds the description of a rule, which may list many routes.
	maxDescription = 300
)

// refusalDetails is the JSON in the column refusals.details.
type refusalDetails struct {
	Exceeded *model.ExceededRule `json:"exceeded"`
	Amounts  *model.CheckAmounts `json:"amounts,omitempty"`
}

func (r *UsageRow) refusalDetails() refusalDetails {
	sample := &r.Latest
	description := describe.RuleWithLimit(&r.Version.Plan, r.Rule, sample.Limit, sample.Capacity)
	details := refusalDetails{Exceeded: &model.ExceededRule{
		Limit: sample.Capacity, Description: model.Shorten(description, maxDescription), Needed: sample.Needed,
	}}
	if !sample.Partial {
		details.Amounts = &model.CheckAmounts{Units: sample.Units}
		if sample.CostGiven {
			details.Amounts.Cost = &sample.Cost
		}
	}
	return details
}

// addRefusals stores a flush's refusal samples, and deletes all but the newest refusalsPerKey of each key.
func (q Queries) addRefusals(ctx context.Context, rows []UsageRow) error {
	var sampled []UsageRow
	for i := range rows {
		if rows[i].AccountID != 0 && !rows[i].Latest.At.IsZero() {
			sampled = append(sampled, rows[i])
		}
	}
	if len(sampled) == 0 {
		return nil
	}
	rand.Shuffle(len(sampled), func(i, j int) { sampled[i], sampled[j] = sampled[j], sampled[i] })
	sampled = sampled[:min(len(sampled), refusalsPerFlush)]

	accounts := column(sampled, func(r *UsageRow) int64 { return r.AccountID })
	keys := column(sampled, func(r *UsageRow) int64 { return r.KeyID })
	err := q.exec(ctx, `
		INSERT INTO refusals (account_id, key_id, at, route, rule, retry_after_ms, details)
		SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::timestamptz[], $4::text[], $5::text[], $6::bigint[], $7::jsonb[])`,
		accounts, keys,
		column(sampled, func(r *UsageRow) time.Time { return r.Latest.At }),
		column(sampled, func(r *UsageRow) string { return sanitizeText(r.Latest.Route) }),
		column(sampled, func(r *UsageRow) string { return r.Rule }),
		column(sampled, func(r *UsageRow) int64 { return r.Latest.RetryAfter.Milliseconds() }),
		column(sampled, (*UsageRow).refusalDetails))
	if err != nil {
		return err
	}
	return q.exec(ctx, `
		DELETE FROM refusals WHERE id = ANY(ARRAY(
			SELECT old.id FROM unnest($1::bigint[], $2::bigint[]) k (account_id, key_id), LATERAL (
				SELECT id FROM refusals r WHERE r.account_id = k.account_id AND r.key_id = k.key_id ORDER BY at DESC, id DESC OFFSET $3
			) old))`, accounts, keys, refusalsPerKey)
}

// LatestRefusals returns a sample of a key's or an account's 429s, newest first.
func (q Queries) LatestRefusals(ctx context.Context, scope model.Scope) ([]model.RefusedCheck, error) {
	return collect(ctx, q, scanRefusal, `
		SELECT r.at, r.key_id, coalesce(k.name, ''), r.route, r.rule, r.retry_after_ms, coalesce(r.details, '{}')
		FROM refusals r LEFT JOIN keys k ON k.id = r.key_id
		WHERE r.account_id = $1 AND $2::bigint IN (r.key_id, 0) ORDER BY r.at DESC, r.id DESC LIMIT $3`,
		scope.AccountID, scope.KeyID, refusalsPerKey)
}

func scanRefusal(row pgx.CollectableRow) (r model.RefusedCheck, _ error) {
	var details refusalDetails
	err := row.Scan(&r.At, &r.KeyID, &r.Key, &r.Route, &r.Rule, &r.RetryAfter, &details)
	r.Exceeded, r.Amounts = details.Exceeded, details.Amounts
	return r, err
}
