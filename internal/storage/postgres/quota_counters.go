package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// QuotaCounter is what an account or key has used of a quota in its running period.
type QuotaCounter struct {
	AccountID, KeyID int64
	// Rule is in lower case, and Value is that of the rule's By label, if any.
	Rule, Value string
	Window      model.Window
	Per         limiter.Per
	Used        int64
}

// QuotaCounters returns the checkpoints that bear on each of the scopes, which are all keys or all accounts. For
// a key they are its own and its account's. For an account they are its own, and each rule's fullest of an active key.
func (q Queries) QuotaCounters(ctx context.Context, scopes []model.Scope, now time.Time) ([]QuotaCounter, error) {
	args := scopeArgs(scopes)
	args["now"], args["balance"] = now, model.BalanceRule
	owner, ofKeys := "c.account_id", "k.revoked_at IS NULL AND (k.expires_at > @now) IS NOT FALSE"
	if len(scopes) > 0 && scopes[0].KeyID != 0 {
		owner, ofKeys = "c.account_id, c.key_id", "c.key_id IN (SELECT unnest(@keys::bigint[] || 0::bigint))"
	}
	counter := owner + ", c.rule, c.period, c.per"
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCounter], `
		SELECT DISTINCT ON (`+counter+`) c.account_id, c.key_id, `+checkpointRule+`, coalesce(`+checkpointValue+`, ''),
			c.period, split_part(c.per, ' ', 1), c.charged - c.refunded AS used
		FROM quota_checkpoints c LEFT JOIN keys k ON k.id = c.key_id
		WHERE c.account_id IN (SELECT unnest(@accounts::bigint[])) AND c.ends_at > @now AND c.rule <> @balance AND `+ofKeys+`
		ORDER BY `+counter+", used DESC", args)
}

// UnsavedQuotaCounters estimates the counters that have no checkpoint, because the configuration does not name their
// label's value. For each account and each of the quotas per account, it returns the value with the most usage.
func (q Queries) UnsavedQuotaCounters(ctx context.Context, scopes []model.Scope, quotas []Quota, now time.Time) ([]QuotaCounter, error) {
	args := quotaArgs(quotas, now, 0, 0)
	args["accounts"], args["grain"] = scopeArgs(scopes)["accounts"], Days.seconds()
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCounter], `
		WITH quota AS (`+selectQuotas+`), listed AS (
			SELECT * FROM accounts WHERE id IN (SELECT unnest(@accounts::bigint[])) AND plan_id = ANY(@plans)
		), recorded AS (
			SELECT account_id, 'month' AS period, name, value, l.unit, l.allowed, l.amount
			FROM billing_labels l JOIN billing_totals USING (account_id, starts_at)
			WHERE account_id = ANY(ARRAY(SELECT id FROM listed)) AND ends_at > @now AND name IN (SELECT label FROM quota WHERE period = 'month')
			UNION ALL SELECT account_id, 'day', name, value, unit, sum(requests), sum(amount) FROM usage_labels_with_recent
			WHERE account_id = ANY(ARRAY(SELECT id FROM listed)) AND plan_id = '' AND grain = @grain AND start > @now::timestamptz - interval '1 day'
				AND rule = '' AND name IN (SELECT label FROM quota WHERE period = 'day')
			GROUP BY 1, 3, 4, 5
		)
		SELECT DISTINCT ON (r.account_id, quota.rule) r.account_id, 0::bigint, quota.rule, r.value, r.period, 'account',
			`+costTotal("CASE quota.counts WHEN 'requests' THEN r.allowed ELSE r.amount END")+`::bigint AS used
		FROM recorded r JOIN listed a ON a.id = r.account_id
		JOIN quota ON (quota.plan_id, quota.period, quota.label) = (a.plan_id, r.period, r.name)
			AND r.unit = CASE WHEN quota.counts IN ('requests', 'cost') THEN '' ELSE quota.counts END
		WHERE NOT EXISTS (
			SELECT FROM quota_checkpoints c
			WHERE c.account_id = r.account_id AND c.key_id = 0 AND c.ends_at > @now AND c.rule = quota.rule || ' ' || r.name || '=' || r.value
		) ORDER BY r.account_id, quota.rule, used DESC`, args)
}
