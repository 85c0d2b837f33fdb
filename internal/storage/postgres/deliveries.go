package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	deliveryColumns = eventColumns + ", d.status, d.attempts, d.due_at"
	joinEvents      = " JOIN events e ON e.id = d.event_id LEFT JOIN accounts a ON a.id = e.account_id "
)

func deliveryFields(d *model.Delivery) []any {
	return append(eventFields(&d.Event), &d.Status, &d.Attempts, (*zeronull.Timestamptz)(&d.DueAt))
}

// Deliveries lists a webhook's deliveries, newest first.
func (q Queries) Deliveries(ctx context.Context, webhookID int64, params model.ListParams) ([]model.Delivery, error) {
	return collect(ctx, q, scanInto(deliveryFields), "SELECT "+deliveryColumns+" FROM deliveries d"+joinEvents+
		"WHERE d.webhook_id = $1 AND lower(coalesce(a.name, '')) LIKE ALL($2) ORDER BY d.event_id DESC"+limitClause(params),
		webhookID, parseSearch(params).patterns())
}

// QueueTest queues a test event, which belongs to no account, for one webhook. It returns the event's id.
func (tx *Tx) QueueTest(ctx context.Context, webhookID int64, e model.Event) (string, error) {
	return queryValue[string](ctx, tx.Queries, `
		WITH test AS (INSERT INTO events (type, at, data, lasts_until) VALUES ($2, $3, $4, $3) RETURNING id, public_id),
			queued AS (INSERT INTO deliveries (webhook_id, event_id, due_at) SELECT $1, id, $3 FROM test)
		SELECT public_id FROM test`, webhookID, e.Type, e.At, e.Data)
}

// WebhooksDue returns the ids of the webhooks that have a delivery to attempt.
func (q Queries) WebhooksDue(ctx context.Context, now time.Time) ([]int64, error) {
	return collect(ctx, q, pgx.RowTo[int64],
		"SELECT id FROM webhooks w WHERE NOT disabled AND (SELECT min(due_at) FROM deliveries WHERE webhook_id = w.id) <= $1", now)
}

// DeliveryClaim is a delivery that one instance has leased for an attempt.
type DeliveryClaim struct {
	model.Delivery
	// Webhook is the name of the webhook.
	Webhook, URL, Secret string

	webhookID, eventID int64
}

// ClaimDelivery leases a webhook's most overdue delivery, or returns nil if none is due. Unless an
// attempt is saved, the delivery becomes due again when the lease ends.
func (q Queries) ClaimDelivery(ctx context.Context, webhookID int64, now time.Time, lease time.Duration) (*DeliveryClaim, error) {
	c := &DeliveryClaim{webhookID: webhookID}
	err := q.conn.QueryRow(ctx, `
		WITH d AS (
			UPDATE deliveries SET due_at = $3 WHERE webhook_id = $1 AND event_id = (
				SELECT event_id FROM deliveries WHERE webhook_id = $1 AND due_at <= $2
					AND NOT (SELECT disabled FROM webhooks WHERE id = $1)
				ORDER BY due_at, event_id LIMIT 1 FOR UPDATE SKIP LOCKED)
			RETURNING *
		)
		SELECT `+deliveryColumns+", e.id, w.name, w.url, w.secret FROM d"+joinEvents+"JOIN webhooks w ON w.id = d.webhook_id",
		webhookID, now, now.Add(lease)).Scan(append(deliveryFields(&c.Delivery), &c.eventID, &c.Webhook, &c.URL, &c.Secret)...)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return c, err
}

// PauseWebhook postpones the pending and future deliveries of a claim's webhook, unless the
// webhook's URL has changed since the claim.
func (q Queries) PauseWebhook(ctx context.Context, c *DeliveryClaim, until time.Time) error {
	return q.exec(ctx, `
		WITH paused AS (UPDATE webhooks SET retry_at = greatest(retry_at, $3) WHERE id = $1 AND url = $2 RETURNING id)
		UPDATE deliveries d SET due_at = $3 FROM paused w WHERE d.webhook_id = w.id AND d.due_at < $3`, c.webhookID, c.URL, until)
}

// SaveDeliveryAttempt stores a claim with its one new attempt, unless the lease ran out
// and another instance has saved one first.
func (q Queries) SaveDeliveryAttempt(ctx context.Context, c *DeliveryClaim) error {
	return q.exec(ctx, `
		UPDATE deliveries SET status = $3, attempts = $4, due_at = $5
		WHERE webhook_id = $1 AND event_id = $2 AND jsonb_array_length(attempts) < jsonb_array_length($4)`,
		c.webhookID, c.eventID, c.Status, c.Attempts, zeronull.Timestamptz(c.DueAt))
}
