package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

const selectWebhooks = `
	SELECT id, name, url, disabled, created_at,
		(SELECT count(*) FROM deliveries WHERE webhook_id = w.id AND due_at IS NOT NULL),
		(SELECT attempts -> -1 FROM deliveries WHERE webhook_id = w.id AND attempts <> '[]'
			ORDER BY (attempts -> -1 ->> 'at') COLLATE "C" DESC, event_id DESC LIMIT 1)
	FROM webhooks w `

var scanWebhook = pgx.RowToStructByPos[model.WebhookSummary]

// Webhooks lists the webhooks by name.
func (q Queries) Webhooks(ctx context.Context, params model.ListParams) ([]model.WebhookSummary, error) {
	return collect(ctx, q, scanWebhook, selectWebhooks+"WHERE lower(name) LIKE ALL($1) ORDER BY lower(name)"+limitClause(params),
		parseSearch(params).patterns())
}

// Webhook returns the webhook of that name.
func (q Queries) Webhook(ctx context.Context, name string) (model.WebhookSummary, error) {
	webhooks, err := collect(ctx, q, scanWebhook, selectWebhooks+"WHERE lower(name) = $1", foldName(name))
	return firstOrNotFound(webhooks, err, model.KindWebhook, name)
}

// AddWebhook adds a webhook, unless its name is taken.
func (tx *Tx) AddWebhook(ctx context.Context, w model.Webhook, secret string) (added bool, err error) {
	tag, err := tx.conn.Exec(ctx, "INSERT INTO webhooks (name, url, secret, created_at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
		w.Name, w.URL, secret, w.CreatedAt)
	return tag.RowsAffected() > 0, err
}

// SaveWebhook stores a changed webhook. A new URL ends any pause that the old URL asked for.
// Disabling the webhook fails its pending deliveries. So does re-enabling it, because an older
// instance may have queued deliveries while it was disabled.
func (tx *Tx) SaveWebhook(ctx context.Context, w model.Webhook) error {
	return tx.exec(ctx, `
		WITH saved AS (
			UPDATE webhooks SET url = $2, disabled = $3, retry_at = CASE WHEN url = $2 THEN retry_at END
			WHERE id = $1 RETURNING id, disabled OR (SELECT disabled FROM webhooks WHERE id = $1) AS disabled
		)
		UPDATE deliveries d SET status = 'failed', due_at = NULL
		FROM saved w WHERE d.webhook_id = w.id AND w.disabled AND d.due_at IS NOT NULL`, w.ID, w.URL, w.Disabled)
}

// DeleteWebhook deletes a webhook with its deliveries.
func (tx *Tx) DeleteWebhook(ctx context.Context, id int64) error {
	return tx.exec(ctx, "DELETE FROM webhooks WHERE id = $1", id)
}
