package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

// AddMailedLink is like [Queries.AddLink], and also queues the message that carries the link.
func (q Queries) AddMailedLink(ctx context.Context, link model.Link, to string, kind model.MailKind, now time.Time) error {
	if err := q.AddLink(ctx, link); err != nil {
		return err
	}
	_, err := q.queueMail(ctx, to, kind, link, now)
	return err
}

// QueueTestMail queues a test message, and returns it.
func (q Queries) QueueTestMail(ctx context.Context, to string, now time.Time) (model.Mail, error) {
	return q.queueMail(ctx, to, model.TestMail, model.Link{}, now)
}

func (q Queries) queueMail(ctx context.Context, to string, kind model.MailKind, link model.Link, now time.Time) (m model.Mail, err error) {
	var hash model.Hash
	if link.Secret != "" {
		hash = model.HashOf(link.Secret)
	}
	err = q.conn.QueryRow(ctx, `
		WITH m AS (
			INSERT INTO mail (recipient, kind, account_id, link_hash, created_at, due_at)
			VALUES ($1, $2, nullif($3::bigint, 0), $4, $5, $5) RETURNING *
		)
		SELECT `+mailColumns+" FROM m"+joinMailEventAndAccount, to, kind, link.AccountID, hashOrNull(&hash), now.Truncate(time.Second)).Scan(mailFields(&m)...)
	return m, err
}

const (
	mailColumns = `m.public_id, m.recipient, m.kind, coalesce(a.name, ''), m.created_at, m.status, m.attempts, m.due_at, m.skip_reason,
		CASE WHEN e.id IS NOT NULL THEN jsonb_build_object(
			'id', e.public_id, 'type', e.type, 'data', e.data || jsonb_build_object('account', a.name),
			'timestamp', to_char(e.at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')
		) END`
	joinMailEventAndAccount = " LEFT JOIN events e ON e.id = m.event_id LEFT JOIN accounts a ON a.id = m.account_id "
)

func mailFields(m *model.Mail) []any {
	return []any{&m.ID, &m.To, &m.Kind, &m.Account, &m.CreatedAt, &m.Status, &m.Attempts, (*zeronull.Timestamptz)(&m.DueAt), &m.SkipReason, &m.Event}
}

// MailLog lists the messages, newest first. It searches the recipient and the account's name.
func (q Queries) MailLog(ctx context.Context, params model.ListParams) ([]model.Mail, error) {
	return collect(ctx, q, scanInto(mailFields), "SELECT "+mailColumns+" FROM mail m"+joinMailEventAndAccount+
		"WHERE "+likeAll("m.recipient || ' ' || lower(coalesce(a.name, ''))", "$1")+" ORDER BY m.id DESC"+limitClause(params),
		parseSearch(params).emailPatterns())
}

// LatestMailAttempt returns the latest attempt that tells whether the mail server works, or nil.
func (q Queries) LatestMailAttempt(ctx context.Context) (*model.Attempt, error) {
	return queryValue[*model.Attempt](ctx, q,
		"SELECT (SELECT attempts -> -1 FROM mail WHERE attempted_at IS NOT NULL ORDER BY attempted_at DESC, id DESC LIMIT 1)")
}

// MailQueue is one of the two queues of mail. They are sent concurrently, so that a sign-in link never waits behind
// alerts.
type MailQueue struct {
	OfEvents bool
}

// MailQueuesDue returns the queues that have a message to attempt.
func (q Queries) MailQueuesDue(ctx context.Context, now time.Time) ([]MailQueue, error) {
	return collect(ctx, q, pgx.RowToStructByPos[MailQueue], `
		SELECT of_events FROM (VALUES (false), (true)) q (of_events)
		WHERE (SELECT min(due_at) FROM mail WHERE (kind = 'event') = of_events) <= $1`, now)
}

// MailClaim is a message that one instance has leased for an attempt.
type MailClaim struct {
	model.Mail
	AccountID int64
	// Unsubscribed is true if the recipient wants no mail about the account's events.
	Unsubscribed bool

	id       int64
	linkHash []byte
}

// ClaimMail is like [Queries.ClaimDelivery] for a queue of mail.
func (q Queries) ClaimMail(ctx context.Context, queue MailQueue, now time.Time, lease time.Duration) (*MailClaim, error) {
	c := new(MailClaim)
	err := q.conn.QueryRow(ctx, `
		WITH m AS (
			UPDATE mail SET due_at = $3 WHERE id = (
				SELECT id FROM mail WHERE (kind = 'event') = $1 AND due_at <= $2 ORDER BY due_at, id LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING *
		)
		SELECT `+mailColumns+`, m.id, m.link_hash, coalesce(m.account_id, 0),
			EXISTS (SELECT FROM unsubscriptions WHERE account_id = m.account_id AND email = m.recipient)
		FROM m`+joinMailEventAndAccount, queue.OfEvents, now, now.Add(lease),
	).Scan(append(mailFields(&c.Mail), &c.id, &c.linkHash, &c.AccountID, &c.Unsubscribed)...)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return c, err
}

// CountSentMail counts the messages of a kind that have been sent since a time, to one address or, if that is "", to any.
func (q Queries) CountSentMail(ctx context.Context, kind model.MailKind, to string, since time.Time) (int64, error) {
	const sent = "SELECT count(*) FROM mail WHERE kind = $1 AND status = 'delivered' AND attempted_at > $2"
	if to == "" {
		return queryValue[int64](ctx, q, sent, kind, since)
	}
	return queryValue[int64](ctx, q, sent+" AND recipient = $3", kind, since, to)
}

// SaveMailAttempt is like [Queries.SaveDeliveryAttempt] for a message. An attempt that failed only because of its
// recipient does not count for [Queries.LatestMailAttempt].
func (q Queries) SaveMailAttempt(ctx context.Context, c *MailClaim, recipientAtFault bool) error {
	attemptedAt := c.Attempts[len(c.Attempts)-1].At
	if recipientAtFault {
		attemptedAt = time.Time{}
	}
	return q.exec(ctx, `
		UPDATE mail SET status = $2, attempts = $3, due_at = $4, attempted_at = $5
		WHERE id = $1 AND jsonb_array_length(attempts) < jsonb_array_length($3)`,
		c.id, c.Status, c.Attempts, zeronull.Timestamptz(c.DueAt), zeronull.Timestamptz(attemptedAt))
}

// SkipMail marks a claimed message as failed, without another attempt.
func (q Queries) SkipMail(ctx context.Context, c *MailClaim, reason string) error {
	return q.exec(ctx, "UPDATE mail SET status = $2, skip_reason = $3, due_at = NULL WHERE id = $1 AND due_at IS NOT NULL",
		c.id, model.DeliveryFailed, reason)
}

// DiscardUnknownSignIns deletes the queued sign-in messages to addresses that no account has, with their links. It
// deletes all of them at once, so that a flood cannot delay real sign-ins.
func (q Queries) DiscardUnknownSignIns(ctx context.Context) error {
	return q.exec(ctx, `
		WITH discarded AS (
			DELETE FROM mail WHERE id IN (
				SELECT id FROM mail m WHERE kind = 'sign_in' AND due_at IS NOT NULL
					AND NOT EXISTS (SELECT FROM accounts WHERE emails ? m.recipient) FOR UPDATE SKIP LOCKED)
			RETURNING link_hash
		)
		DELETE FROM links WHERE hash IN (TABLE discarded)`)
}

// RetryMailNow makes the messages that are waiting for a retry due now. It skips those that another instance may have
// claimed.
func (q Queries) RetryMailNow(ctx context.Context, now time.Time, lease time.Duration) error {
	return q.exec(ctx, "UPDATE mail SET due_at = $1 WHERE due_at > $2 AND attempted_at IS NOT NULL", now, now.Add(2*lease))
}
