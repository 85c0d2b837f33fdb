package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// eventColumns needs events aliased e, and accounts left-joined as a. An event shows its account's
// current name, external ID and metadata.
const eventColumns = "e.public_id, e.type, e.at, e.data, coalesce(a.name, ''), coalesce(a.external_id, ''), a.metadata"

func eventFields(e *model.Event) []any {
	// Scanning JSON resets e.Data, so the account's fields must be scanned after it.
	return []any{&e.ID, &e.Type, &e.At, &e.Data, &e.Data.Account, &e.Data.ExternalID, &e.Data.Metadata}
}

// Events lists an account's events, newest first, or all events if accountID is 0. It searches and
// filters by account.
func (q Queries) Events(ctx context.Context, accountID int64, params model.ListParams) ([]model.Event, error) {
	search := parseSearch(params)
	matched, err := q.matchAccentedAccounts(ctx, search)
	if err != nil {
		return nil, err
	}
	return collect(ctx, q, scanInto(eventFields), "SELECT "+eventColumns+` FROM events e JOIN accounts a ON a.id = e.account_id
		WHERE ($1::bigint = 0 OR a.id = $1) AND ($2 = '' OR lower(a.name) = $2) AND `+accountMatches("$3", "$4")+`
		ORDER BY e.id DESC`+limitClause(params), accountID, foldFilter(params.Account), search.patterns(), matched)
}

// RaiseEvents stores an event for each candidate that no earlier event covers, and queues it for
// every enabled webhook and, if any instance sends mail, for its account's addresses.
// Callers that could find the same candidate must not run concurrently.
func (q Queries) RaiseEvents(ctx context.Context, candidates []model.EventCandidate) error {
	if len(candidates) == 0 {
		return nil
	}
	return q.exec(ctx, `
		WITH found AS (
			SELECT f.*, (SELECT max(id) FROM events e WHERE e.account_id = f.account_id AND e.topic = f.topic
				AND e.lasts_until > f.since AND e.level >= f.mark) AS covered_by
			FROM unnest($1::bigint[], $2::text[], $3::timestamptz[], $4::jsonb[], $5::text[],
				$6::timestamptz[], $7::timestamptz[], $8::bigint[], $9::bigint[], $10::text[])
				WITH ORDINALITY f (account_id, type, at, data, topic, since, until, level, mark, mail_topic, position)
		), prolonged AS (
			UPDATE events e SET lasts_until = greatest(e.lasts_until, f.until), level = greatest(e.level, f.level)
			FROM found f WHERE e.id = f.covered_by AND (e.lasts_until < f.until OR e.level < f.level)
		), raised AS (
			INSERT INTO events (account_id, type, at, data, topic, level, lasts_until)
			SELECT account_id, type, at, data, topic, level, until FROM found
			WHERE covered_by IS NULL AND EXISTS (SELECT FROM accounts WHERE id = account_id)
			ORDER BY position RETURNING id, at, account_id, topic
		), mailed AS (
			INSERT INTO mail (recipient, kind, account_id, event_id, created_at, due_at)
			SELECT recipient, 'event', a.id, e.id, e.at, e.at FROM (
				SELECT DISTINCT ON (account_id, mail_topic) r.* FROM raised r JOIN found f USING (account_id, topic)
				WHERE mail_topic <> '' AND EXISTS (SELECT FROM instances WHERE sends_mail) ORDER BY account_id, mail_topic, r.id DESC
			) e JOIN accounts a ON a.id = e.account_id, jsonb_array_elements_text(a.emails) recipient
			ORDER BY e.id, recipient
		)
		INSERT INTO deliveries (webhook_id, event_id, due_at)
		SELECT w.id, e.id, greatest(e.at, w.retry_at) FROM raised e, webhooks w WHERE NOT w.disabled`,
		column(candidates, func(f *model.EventCandidate) int64 { return f.AccountID }),
		column(candidates, func(f *model.EventCandidate) string { return string(f.Type) }),
		column(candidates, func(f *model.EventCandidate) time.Time { return f.At }),
		column(candidates, func(f *model.EventCandidate) model.EventData { return f.Data }),
		column(candidates, func(f *model.EventCandidate) string { return f.Topic }),
		column(candidates, func(f *model.EventCandidate) time.Time { return f.Since }),
		column(candidates, func(f *model.EventCandidate) time.Time { return f.Until }),
		column(candidates, func(f *model.EventCandidate) int64 { return f.Level }),
		column(candidates, func(f *model.EventCandidate) int64 { return f.MinLevel }),
		column(candidates, func(f *model.EventCandidate) string { return f.MailTopic }))
}

// Scan is the transaction in which one instance looks for events. Changes to its fields are saved on commit.
type Scan struct {
	Queries
	// ScannedAt is when the quotas were last scanned.
	ScannedAt time.Time
	// Pause is the time until the next scan by any instance.
	Pause time.Duration
}

// ScanIfDue calls run in a transaction, unless no scan is due or another instance is scanning.
func (db *DB) ScanIfDue(ctx context.Context, run func(*Scan) error) error {
	return db.ownTransaction(ctx, func(q Queries) error {
		scan := &Scan{Queries: q}
		err := q.conn.QueryRow(ctx, "SELECT scanned_at FROM event_scans WHERE due_at <= now() FOR UPDATE SKIP LOCKED").Scan(&scan.ScannedAt)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := run(scan); err != nil {
			return err
		}
		return q.exec(ctx, "UPDATE event_scans SET scanned_at = $1, due_at = clock_timestamp() + $2::interval", scan.ScannedAt, scan.Pause)
	})
}

// ActiveSince lists the scopes (keys, and accounts checked without a key) that have usage from the
// minute that contains since onwards, ordered by account.
func (q Queries) ActiveSince(ctx context.Context, since time.Time) ([]model.Scope, error) {
	// Without MATERIALIZED, the planner might scan all of usage_minutes to get the rows in order.
	return collect(ctx, q, pgx.RowToStructByPos[model.Scope], `
		WITH recent AS MATERIALIZED (SELECT account_id, key_id FROM usage_minutes WHERE start >= $1)
		SELECT DISTINCT account_id, key_id, '' FROM recent WHERE account_id <> 0 ORDER BY 1, 2`, since.Truncate(time.Minute))
}

// RefusedKey is a key with its tally.
type RefusedKey struct {
	AccountID, KeyID int64
	model.Tally
}

// KeysRefusedThroughout lists the keys whose 429 rate was at least percent in every minute of a period.
func (q Queries) KeysRefusedThroughout(ctx context.Context, period model.Period, percent int64) ([]RefusedKey, error) {
	return collect(ctx, q, pgx.RowToStructByPos[RefusedKey], `
		SELECT account_id, key_id, sum(allowed)::bigint, sum(refused)::bigint, `+costTotal("sum(cost)")+`
		FROM (SELECT DISTINCT account_id, key_id FROM usage_minutes WHERE start = $1 AND key_id <> 0 AND rule <> '') k,
		LATERAL (SELECT `+tallyColumns+` FROM usage_minutes u
			WHERE u.account_id = k.account_id AND u.key_id = k.key_id AND plan_id = '' AND start >= $1 AND start < $2 GROUP BY start) minute
		WHERE refused > 0 AND refused * 100 >= (allowed + refused) * $3
		GROUP BY 1, 2 HAVING count(*) = $4 ORDER BY 1, 2`,
		period.Start, period.End, percent, int64(period.End.Sub(period.Start)/time.Minute))
}

// ExpiringKey is a key whose expiry has not been announced yet.
type ExpiringKey struct {
	AccountID int64
	Name      string
	ExpiresAt time.Time
	// Topic is the [model.EventCandidate.Topic] by which [Queries.ExpiringKeys] recognizes the announcement.
	Topic string
}

// ExpiringKeys lists some of the keys that expire within a period, and were made to last at least minLifetime.
func (q Queries) ExpiringKeys(ctx context.Context, period model.Period, minLifetime time.Duration) ([]ExpiringKey, error) {
	return collect(ctx, q, pgx.RowToStructByPos[ExpiringKey], `
		SELECT account_id, name, expires_at, t.topic
		FROM keys k, LATERAL (SELECT format('expiry %s %s', id, extract(epoch FROM expires_at)::bigint)) t (topic)
		WHERE expires_at > $1 AND expires_at <= $2 AND expires_at - created_at >= $3 AND revoked_at IS NULL
			AND NOT EXISTS (SELECT FROM events e WHERE e.account_id = k.account_id AND e.topic = t.topic COLLATE "C")
		ORDER BY expires_at LIMIT $4`, period.Start, period.End, minLifetime, RowsPerStatement)
}
