package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// The queries in this file read each owner's rows in a lateral subquery. The planner misjudges the
// equivalent joins, and then takes time that grows with the square of the number of accounts.

// QuotaCounter is what an account or key has used of a quota in its running period.
type QuotaCounter struct {
	AccountID, KeyID int64
	// Value is that of the rule's By label, if any. Rule may be in lower case.
	Rule, Value string
	Window      model.Window
	Per         limiter.Per
	Used        int64
}

// QuotaCounters returns the checkpoints that apply to the scopes, which must be all keys or all accounts. A key gets
// its own checkpoints and its account's. An account gets its own and, for each rule per key, the fullest among its
// active keys.
func (q Queries) QuotaCounters(ctx context.Context, scopes []model.Scope, now time.Time) ([]QuotaCounter, error) {
	args := scopeArgs(scopes)
	args["now"], args["balance"] = now, model.BalanceRule
	ofKeys := "(SELECT revoked_at IS NOT NULL OR expires_at <= @now FROM keys WHERE id = c.key_id) IS NOT TRUE"
	if len(scopes) > 0 && scopes[0].KeyID != 0 {
		ofKeys = "c.key_id = owner.key_id"
	}
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCounter], `
		SELECT counter.* FROM (
			SELECT * FROM unnest(@accounts::bigint[], @keys::bigint[]) UNION SELECT unnest(@accounts::bigint[]), 0
		) owner (account_id, key_id), LATERAL (
			SELECT DISTINCT ON (c.rule, c.period, c.per) c.account_id, c.key_id, `+checkpointRule+`, coalesce(`+checkpointValue+`, ''),
				c.period, `+checkpointPer+`, c.charged - c.refunded AS used
			FROM quota_checkpoints c WHERE c.account_id = owner.account_id AND c.ends_at > @now AND c.rule <> @balance AND `+ofKeys+`
			ORDER BY c.rule, c.period, c.per, used DESC
		) counter`, args)
}

// LabelledQuota is an account's quota with a By label.
type LabelledQuota struct {
	AccountID int64
	Rule      *model.Rule
	DayStart  time.Time
}

// UnsavedQuotaCounters estimates the counters that have no checkpoint, because the configuration does not name
// their label's value. For each of the quotas, it returns the one such value that has the most usage in history.
func (q Queries) UnsavedQuotaCounters(ctx context.Context, quotas []LabelledQuota, now time.Time) ([]QuotaCounter, error) {
	return collect(ctx, q, pgx.RowToStructByPos[QuotaCounter], `
		SELECT q.account_id, 0::bigint, q.rule, fullest.value, q.period, 'account', fullest.used
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[], $6::timestamptz[]) q (account_id, rule, period, label, counts, day),
		LATERAL (
			SELECT value, `+costTotal("sum(CASE q.counts WHEN 'requests' THEN allowed ELSE amount END)")+`::bigint AS used FROM (
				SELECT name, value, unit, allowed, amount FROM billing_labels
				WHERE q.period = 'month' AND account_id = q.account_id
					AND starts_at = (SELECT max(starts_at) FROM billing_totals WHERE account_id = q.account_id AND ends_at > $7)
				UNION ALL SELECT name, value, unit, requests, amount FROM usage_labels_with_recent
				WHERE q.period = 'day' AND account_id = q.account_id AND plan_id = '' AND grain = $8 AND start >= q.day AND rule = ''
			) recorded
			WHERE name = q.label AND unit = CASE WHEN q.counts IN ('requests', 'cost') THEN '' ELSE q.counts END
			GROUP BY value HAVING q.rule || ' ' || q.label || '=' || value NOT IN (
				SELECT rule FROM quota_checkpoints WHERE account_id = q.account_id AND key_id = 0 AND ends_at > $7
			) ORDER BY used DESC, value LIMIT 1
		) fullest`,
		column(quotas, func(q *LabelledQuota) int64 { return q.AccountID }),
		column(quotas, func(q *LabelledQuota) string { return foldName(q.Rule.Name) }),
		column(quotas, func(q *LabelledQuota) string { return string(q.Rule.Window) }),
		column(quotas, func(q *LabelledQuota) string { return q.Rule.By }),
		column(quotas, func(q *LabelledQuota) string { return q.Rule.Counts }),
		column(quotas, func(q *LabelledQuota) time.Time { return q.DayStart }),
		now, Days.seconds())
}
