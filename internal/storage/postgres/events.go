package postgres

import (
	"context"
	"time"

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
