package postgres

import (
	"context"
	"math"
	"time"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// DeleteExpired deletes usage, events and mail past their retention, and expired networks, sessions, links and idempotency
// records. Billing totals and the audit log are kept. It first rolls up what folds have left in usage_recent.
func (db *DB) DeleteExpired(ctx context.Context, now time.Time, retention time.Duration) error {
	// A row is kept until the end of the time that it covers has passed the retention.
	minutes := min(model.MinuteRetention, retention) + time.Minute
	hours := min(model.HourRetention, retention) + time.Hour
	days := retention + 24*time.Hour

	// Deleting an account changes the same rows of breakdowns in another order, which could deadlock.
	err := db.WithUsageLock(ctx, true, func(tx UsageTx) error {
		if err := tx.RollUpDetails(ctx, now, math.MaxInt); err != nil { // Without traffic, no fold does this.
			return err
		}
		return tx.deleteOlder(ctx, now, []expiry{
			{"usage_details WHERE grain = 60 AND start < $1", minutes},
			{"usage_details WHERE grain = 3600 AND start < $1", hours},
			{"usage_details WHERE grain = 86400 AND start < $1", days},
			{"usage_labels WHERE grain = 3600 AND start < $1", hours},
			{"usage_labels WHERE grain = 86400 AND start < $1", days},
			{"usage_callers WHERE day_end < $1", min(model.CallerRetention, retention)},
			{"denials WHERE at < $1", min(model.DenialRetention, retention)},
			{"usage_names WHERE day < $1", min(model.CallerRetention, retention) + 24*time.Hour},
		})
	})
	if err != nil {
		return err
	}
	if err := db.deleteExpiredNetworks(ctx, now); err != nil {
		return err
	}
	return db.deleteOlder(ctx, now, []expiry{
		{"usage_minutes WHERE start < $1", minutes},
		{"usage_hours WHERE start < $1", hours},
		{"usage_days WHERE start < $1", days},
		{"refusals WHERE at < $1", min(model.HourRetention, retention)},
		{"shadow_refusals WHERE grain = '1 minute' AND start < $1", minutes},
		{"shadow_refusals WHERE grain = '1 hour' AND start < $1", hours},
		{"shadow_refusals WHERE start < $1", days},
		{"shadow_tallies WHERE grain = '1 minute' AND start < $1", minutes},
		{"shadow_tallies WHERE grain = '1 hour' AND start < $1", hours},
		{"shadow_tallies WHERE start < $1", days},
		{"quota_checkpoints WHERE period = 'day' AND ends_at < $1", 24 * time.Hour},
		{"former_overrides WHERE until < $1", limiter.MaxWindow}, // By then, every billing line that needs this table or the next is final.
		{"deleted_plan_versions WHERE deleted_at < $1", limiter.MaxWindow},
		{"usage_flushes WHERE flushed_at < $1", model.HourRetention},
		{"events WHERE lasts_until < $1", max(model.HourRetention, retention)},
		{"mail WHERE created_at < $1", model.MailRetention},
		{"idempotency_records WHERE expires_at < $1", 0},
		{"sessions WHERE expires_at < $1", 0},
		{"links WHERE expires_at < $1", 0},
	})
}

// expiry describes the expired rows of a table. In rows, $1 is the time that lies age in the past.
type expiry struct {
	rows string
	age  time.Duration
}

func (q Queries) deleteOlder(ctx context.Context, now time.Time, expiries []expiry) error {
	for _, expired := range expiries {
		if err := q.exec(ctx, "DELETE FROM "+expired.rows, now.Add(-expired.age)); err != nil {
			return err
		}
	}
	return nil
}
