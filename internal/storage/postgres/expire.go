package postgres

import (
	"context"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// Expire deletes usage and events past their retention, and expired sessions, links and idempotency
// records. Billing totals and the audit log are kept.
func (db *DB) Expire(ctx context.Context, now time.Time, retention time.Duration) error {
	for _, expired := range []struct {
		rows string
		age  time.Duration
	}{
		{"usage_minutes WHERE start", min(model.MinuteRetention, retention) + time.Minute},
		{"usage_hours WHERE start", min(model.HourRetention, retention) + time.Hour},
		{"usage_days WHERE start", retention + 24*time.Hour},
		{"refusals WHERE at", min(model.HourRetention, retention)},
		{"shadow_refusals WHERE grain = '1 minute' AND start", min(model.MinuteRetention, retention) + time.Minute},
		{"shadow_refusals WHERE grain = '1 hour' AND start", min(model.HourRetention, retention) + time.Hour},
		{"shadow_refusals WHERE start", retention + 24*time.Hour},
		{"shadow_tallies WHERE grain = '1 minute' AND start", min(model.MinuteRetention, retention) + time.Minute},
		{"shadow_tallies WHERE grain = '1 hour' AND start", min(model.HourRetention, retention) + time.Hour},
		{"shadow_tallies WHERE start", retention + 24*time.Hour},
		{"quota_checkpoints WHERE period = 'day' AND ends_at", 24 * time.Hour},
		{"usage_flushes WHERE flushed_at", model.HourRetention},
		{"events WHERE lasts_until", max(model.HourRetention, retention)},
		{"idempotency_records WHERE expires_at", 0},
		{"sessions WHERE expires_at", 0},
		{"links WHERE expires_at", 0},
	} {
		if err := db.exec(ctx, "DELETE FROM "+expired.rows+" < $1", now.Add(-expired.age)); err != nil {
			return err
		}
	}
	return nil
}
